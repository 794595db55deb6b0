#include "engine/io/safetensors.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TensorFile read_made_of(const std::string& header, const std::string& values) {
  const Scratch scratch;
  const std::uint64_t size = header.size();
  write_file(scratch / "x.safetensors",
             std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + values);
  return read_safetensors(scratch / "x.safetensors");
}

std::string entry(std::string_view name, std::string_view shape, std::string_view offsets) {
  return fmt::format(R"("{}":{{"dtype":"I32","shape":[{}],"data_offsets":[{}]}})", name, shape,
                     offsets);
}

TEST(Safetensors, ReadsAnotherProgramsFileAtAnyAlignment) {
  for (int padding = 0; padding < 4; ++padding) {
    const TensorFile file = read_made_of(
        R"({"__metadata__":{"k":"v"},)" + entry("a", "2", "0,8") + "}" + std::string(padding, ' '),
        std::string("\1\0\0\0\xFE\xFF\xFF\xFF", 8));
    const std::span<int> values = file.tensors.at("a").values<int>();
    EXPECT_THAT(std::vector(values.begin(), values.end()), ElementsAre(1, -2));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(values.data()) % sizeof(int), 0U);
    EXPECT_EQ(file.metadata, (Metadata{{"k", "v"}}));
  }
}

TEST(Safetensors, RefusesAHeaderThatDoesNotDescribeItsFile) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {entry("a", "1000000000", "0,4000000000"), "a: the file is truncated"},
      {entry("a", "2000000000,2000000000,2000000000", "0,8"), "impossible"},
      {entry("a", "0,4294967296", "0,0"), "impossible"},
      {entry("a", "-2", "0,8"), "whole numbers"},
      {entry("a", "2", "8,0"), "do not span"},
      {entry("a", "2", "8"), "do not span"},
      {entry("a", "1", "0,4"), "4 bytes belong to no tensor"},
      {entry("a", "2", "0,8") + "," + entry("b", "2", "0,8"), "b: it overlaps"},
      {R"("a":{"dtype":"C64"})", "'C64' is not supported"},
      {R"("a":7)", "'dtype' is missing"},
      {R"("a":)" + std::string(100000, '[') + std::string(100000, ']'), "'dtype' is missing"},
      {R"("a")", "no JSON object"},
      {R"("__metadata__":{"k":1})", "'k' are not text"},
      {R"("__metadata__":{"seamoon_format":"2"})", "by a newer seamoon"},
      {R"("__metadata__":{"seamoon_format":"x"})", "not a format version"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { read_made_of("{" + bad.first + "}", "12345678"); }),
                AllOf(HasSubstr("x.safetensors: "), HasSubstr(bad.second)));
  }
}

TEST(Safetensors, RefusesNamesThatTheFormatCannotHold) {
  const Scratch scratch;
  for (const char* name : {"__metadata__", "caf\xE9"}) {
    const TensorFile file{{{name, normal_tensor({1}, 1)}}};
    EXPECT_THAT(error_of([&] { write_safetensors(scratch / "x", file); }), HasSubstr(name));
  }
  EXPECT_TRUE(is_empty(scratch.path()));
}

}  // namespace
}  // namespace seamoon::testing
