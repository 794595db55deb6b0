#include <gmock/gmock.h>

#include "seamoon/config.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

// Converts a file to the other format and back, and returns both results.
std::array<Path, 2> there_and_back(const Path& original, const Scratch& scratch) {
  const Path there =
      scratch / (original.extension() == ".pt" ? "new/there.safetensors" : "new/there.pt");
  const Path back = (scratch / "back").replace_extension(original.extension());
  EXPECT_EQ(run_seamoon({"convert", original, there}).status, 0);
  EXPECT_EQ(run_seamoon({"convert", there, back}).status, 0);
  return {there, back};
}

TEST(Convert, KeepsTensorsAndMetadata) {
  const Scratch scratch;
  const TensorFile file{{{"weight", normal_tensor({3, 2}, 1).to(DType::bf16)}},
                        {{"config", to_json({})}, {"epoch", "3"}}};
  write_tensor_file(scratch / "w.safetensors", file);
  for (const Path& path : there_and_back(scratch / "w.safetensors", scratch)) {
    EXPECT_TRUE(identical(read_tensor_file(path), file)) << path;
  }
}

TEST(Convert, GivesASampleEachFormatsLayout) {
  const Scratch scratch;
  const Sample sample = made_up_sample("a", 5);
  write_sample(scratch / "a.pt", sample);
  const auto [there, back] = there_and_back(scratch / "a.pt", scratch);
  EXPECT_TRUE(identical(read_sample(back), sample));
  EXPECT_EQ(read_tensor_file(there).metadata.at("sequence"), "AAAAA");
  EXPECT_EQ(read_tensor_file(back).metadata.at("data.0.1"), "AAAAA");
}

TEST(Convert, KeepsThePublishedFiles) {
  NEEDS_SHARED_DATA();
  const Scratch scratch;
  for (const char* file : {"published/weights/ProstT5_2024-06-18_13-34-36/best_model_epoch_365.pt",
                           "published/data_test/training_data/3QILA_3QILC_ProstT5_data.pt"}) {
    const Path back = there_and_back(shared_path(file), scratch)[1];
    EXPECT_TRUE(identical(read_tensor_file(back), read_tensor_file(shared_path(file)))) << file;
  }
}

TEST(Convert, RefusesToReplaceItsInputOrToGuessAFormat) {
  const Scratch scratch;
  write_sample(scratch / "a.pt", made_up_sample("a", 5));
  create_symlink(scratch / "a.pt", scratch / "link.pt");
  const std::map<std::string, std::string> cases{{"./a.pt", "this is the input"},
                                                 {"link.pt", "this is the input"},
                                                 {"new/a.npz", "ends in .safetensors or .pt"}};
  for (const auto& [output, message] : cases) {
    const Outcome outcome = run_seamoon({"convert", "a.pt", output}, scratch.path());
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_FALSE(exists(scratch / "new"));
  EXPECT_EQ(run_seamoon({"convert", "a.pt"}, scratch.path()).status, 2);
}

}  // namespace
}  // namespace seamoon::testing
