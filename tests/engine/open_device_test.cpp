#include "engine/open_device.h"

#include <gmock/gmock.h>

#include "engine/tuning.h"
#include "kernels/cuda/backend.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using kernels::cuda::Pass;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(OpenDevice, KnowsTheNamesOfDevices) {
  for (const char* name : {"auto", "cpu", "cuda", "cuda:0", "cuda:12"})
    EXPECT_TRUE(is_device_name(name)) << name;
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0"}) {
    EXPECT_FALSE(is_device_name(name)) << name;
    EXPECT_THAT(error_of([&] { open_device({name}); }), HasSubstr("must be auto, cpu"));
  }
}

TEST(OpenDevice, AutoIsTheGpuExactlyWhenCudaOpens) {
  const std::string why_not = error_of([] { open_device({"cuda"}); });
  std::string note;
  EXPECT_EQ(open_device({}, &note).is_gpu(), why_not.empty());
  EXPECT_EQ(note.empty(), why_not.empty() || !kernels::cuda::is_present());
  EXPECT_EQ(open_device({"cpu", 2}).info().threads, 2);
  EXPECT_THAT(error_of([] { open_device({"cuda:999"}); }), StartsWith("cuda:999: "));
}

TEST(Tuning, SurvivesItsFile) {
  const Scratch scratch;
  const kernels::cuda::Tuning table{
      .card = "NVIDIA H100",
      .entries = {{Pass::data_gradient, DType::bf16, 256, 128, 15, 0, 4000, "64x64"},
                  {Pass::weight_gradient, DType::f32, 128, 9, 31, 4001, 9000, "cudnn"}}};
  write_tuning(scratch / "t.json", table);
  const auto read = read_tuning(scratch / "t.json");
  EXPECT_EQ(read.card, table.card);
  EXPECT_EQ(read.entries, table.entries);
  EXPECT_THAT(read.name, StartsWith("t.json ["));
}

TEST(Tuning, RefusesOtherFiles) {
  const Scratch scratch;
  const auto error_for = [&](const char* text) {
    write_file(scratch / "t.json", text);
    return error_of([&] { read_tuning(scratch / "t.json"); });
  };
  EXPECT_THAT(error_for("{"), AllOf(HasSubstr("t.json"), HasSubstr("not valid JSON")));
  EXPECT_THAT(error_for(R"({"card": "A"})"), HasSubstr("entries"));
  EXPECT_THAT(error_for(R"({"card": "", "entries": []})"), HasSubstr("names no card"));
  EXPECT_THAT(error_for(R"({"card": "A", "entries": [{"kernel": "up"}]})"),
              HasSubstr("no kernel 'up'"));
  EXPECT_THAT(error_for(R"({"card": "A", "entries": [
                  {"kernel": "forward", "precision": "bf16", "in": "8"}]})"),
              HasSubstr("entry 1: 'in' must be a whole number"));
}

}  // namespace
}  // namespace seamoon::testing
