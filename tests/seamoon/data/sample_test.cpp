#include "seamoon/data/sample.h"

#include <gmock/gmock.h>

#include <cmath>

#include "engine/io/torch.h"
#include "seamoon/data/name_list.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr SampleNeeds kTraining{.width = 8, .true_motions = 3};

// Why a sample cannot be loaded after `spoil` has changed its file.
std::string error_after(const std::function<void(TensorMap&)>& spoil,
                        const SampleNeeds& needs = kTraining) {
  const Scratch scratch;
  const SampleFolder folder{scratch.path(), "ESM"};
  write_sample(folder.path_of("a"), made_up_sample("a", 4));
  TensorFile file = read_tensor_file(folder.path_of("a"));
  spoil(file.tensors);
  write_tensor_file(folder.path_of("a"), file);
  return error_of([&] { std::ignore = folder.load("a", needs); });
}

std::string error_with(const char* key, const Tensor& tensor) {
  return error_after([&](TensorMap& tensors) { tensors[key] = tensor; });
}

TEST(Sample, BothFormatsKeepEverything) {
  const Scratch scratch;
  Sample sample = made_up_sample("1ABC", 9);
  sample.extras = {{{"plddt", normal_tensor({9}, 2)}}, {{"source", "a test"}}};
  for (const char* name : {"a.pt", "a.safetensors"}) {
    write_sample(scratch / name, sample);
    EXPECT_TRUE(identical(read_sample(scratch / name), sample)) << name;
  }
}

TEST(Sample, TheStoredPromptOfProstT5BecomesASequence) {
  const Scratch scratch;
  const Tensor ones = Tensor::from(std::vector<double>(15, 1), {15});
  write_torch(scratch / "a.pt", {{{"emb", normal_tensor({5, 8}, 1)}}},
              {{"data", {"a", "<AA2fold> M K V"}, ones}});
  const Sample sample = read_sample(scratch / "a.pt");
  EXPECT_EQ(sample.sequence, "MKV");
  EXPECT_TRUE(identical(sample.coverage, ones.slice(0, 3)));
}

TEST(Sample, ShapesMustAgree) {
  EXPECT_THAT(error_with("emb", normal_tensor({4, 8}, 1)),
              AllOf(HasSubstr("a_ESM_data.safetensors: "), HasSubstr("special tokens need 6")));
  EXPECT_THAT(error_with("emb", normal_tensor({48}, 1)), HasSubstr("'emb' is [48]"));
  EXPECT_THAT(error_with("emb", Tensor::zeros({6, 8}, DType::i32)), HasSubstr("holds int32"));
  EXPECT_THAT(error_with("eigvects", normal_tensor({9, 5}, 1)), HasSubstr("expected [12, 5]"));
  EXPECT_THAT(error_with("coverage", normal_tensor({5}, 1)), HasSubstr("expected [4]"));
  EXPECT_THAT(error_with("ref", normal_tensor({4}, 1)), HasSubstr("expected [12]"));
}

TEST(Sample, LoadingChecksOnlyWhatIsNeeded) {
  const auto keep = [](TensorMap&) {};
  EXPECT_EQ(error_after(keep), "");
  EXPECT_THAT(error_after(keep, {.width = 1024}),
              HasSubstr("width is 8, and the network takes 1024"));
  EXPECT_THAT(error_after(keep, {.true_motions = 6}), HasSubstr("5 true motions, and 6"));
  for (const std::string key : {"coverage", "eigvects", "ref"}) {
    const auto drop = [&](TensorMap& tensors) { tensors.erase(key); };
    EXPECT_THAT(error_after(drop), HasSubstr("lacks '" + key));
    EXPECT_EQ(error_after(drop, {.width = 8, .reference = true}).empty(), key != "ref");
  }
  EXPECT_THAT(error_after([](TensorMap& tensors) { tensors.erase("emb"); }),
              HasSubstr("lacks 'emb'"));
}

TEST(Sample, LoadingRefusesValuesThatMeanNothing) {
  EXPECT_THAT(error_after([](TensorMap& tensors) { tensors["emb"].data<float>()[17] = NAN; }),
              HasSubstr("'emb' has NaN or infinity in row 2"));
  EXPECT_THAT(error_after([](TensorMap& tensors) { tensors["ref"].data<double>()[3] = INFINITY; }),
              HasSubstr("'ref' has NaN or infinity"));
  EXPECT_THAT(error_with("coverage", Tensor::zeros({4}, DType::f64)), HasSubstr("'coverage' must"));
  EXPECT_THAT(error_with("eigvects", Tensor::zeros({12, 5}, DType::f64)),
              HasSubstr("motion 0 is 0"));
}

TEST(SampleFolder, FindsEitherFormatAndStaysInside) {
  const Scratch scratch;
  const SampleFolder folder{scratch.path(), "ESM"};
  EXPECT_THAT(error_of([&] { std::ignore = folder.load("a.1", {}); }),
              HasSubstr("a.1_ESM_data.safetensors: no such sample"));
  write_sample(scratch / "a.1_ESM_data.pt", made_up_sample("chain", 3));
  EXPECT_EQ(folder.load("a.1", kTraining).name, "a.1");
  write_sample(scratch / "a.1_ESM_data.safetensors", made_up_sample("chain", 7));
  EXPECT_EQ(folder.load("a.1", kTraining).length(), 7);
  for (const char* name : {"../a", "/a", "b/../../a"}) {
    EXPECT_THAT(error_of([&] { std::ignore = folder.path_of(name); }), HasSubstr("leads out"));
  }
}

TEST(SampleFolder, ReadsTheTableOfRenamingsOnce) {
  const Scratch scratch;
  const SampleFolder folder{scratch.path(), "ESM"};
  write_file(scratch / "renamed.csv", "name,file_stem\na:b,a_b_2\na|b,a_b_3\n");
  EXPECT_EQ(folder.path_of("a:b").filename(), "a_b_2_ESM_data.safetensors");
  write_file(scratch / "renamed.csv", "no table");
  EXPECT_EQ(SampleFolder(folder).path_of("a|b").filename(), "a_b_3_ESM_data.safetensors");
  EXPECT_EQ(folder.path_of("absent").filename(), "absent_ESM_data.safetensors");
}

TEST(SampleFolder, LoadsThePublishedSamples) {
  NEEDS_SHARED_DATA();
  const SampleFolder folder{shared_path("published/data_test/training_data"), "ProstT5"};
  const auto names = read_name_list(shared_path("published/data_test/split/test_list.txt"));
  ASSERT_EQ(names.size(), 7U);
  for (const std::string& name : names) {
    const Sample sample = folder.load(name, {.width = 1024, .true_motions = 5});
    EXPECT_EQ(sample.embedding.dtype(), DType::f16);
    // The columns are orthonormal only if their strides were honoured.
    const std::span<const double> vectors = sample.eigenvectors.values<const double>();
    double square = 0, product = 0;
    for (std::size_t at = 0; at < vectors.size(); at += 5) {
      square += vectors[at] * vectors[at];
      product += vectors[at] * vectors[at + 1];
    }
    EXPECT_NEAR(square, 1, 1e-12) << name;
    EXPECT_NEAR(product, 0, 1e-12) << name;
  }
  EXPECT_EQ(folder.load("2KIXA_6PVTA", {}).sequence, "MFEPFQILSICSFILSALHFMAWTIGHLNQIKR");
}

}  // namespace
}  // namespace seamoon::testing
