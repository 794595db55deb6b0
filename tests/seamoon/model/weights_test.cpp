#include "seamoon/model/weights.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/files.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

TEST(Weights, BothFormatsKeepTheStateAndTheConfiguration) {
  const Scratch scratch;
  const Weights weights{{{"conv_layers.0.weight", normal_tensor({4, 3, 2}, 1).to(DType::f32)},
                         {"bn_layers.0.num_batches_tracked", Tensor::from<std::int64_t>({9}, {})}},
                        parse_config("{}", {"Head.use_bn=true"}),
                        normal_tensor({2, 1024}, 2).to(DType::f32)};
  for (const char* name : {"a.pt", "a.safetensors"}) {
    write_weights(scratch / name, weights);
    const Weights read = read_weights(scratch / name);
    EXPECT_TRUE(identical(TensorFile{read.state}, TensorFile{weights.state}));
    EXPECT_EQ(read.config, weights.config);
    EXPECT_TRUE(identical(read.special_rows, weights.special_rows));
  }
}

TEST(Weights, RefusesWhatCannotBeANetwork) {
  const Scratch scratch;
  const Path path = scratch / "a.pt";
  const auto error = [&] { return error_of([&] { read_weights(path); }); };
  write_sample(path, made_up_sample("a", 3));
  EXPECT_THAT(error(), HasSubstr("a.pt: this is a sample"));
  write_weights(path, {});
  EXPECT_THAT(error(), HasSubstr("no tensors"));
  write_weights(path, {{{"bias", Tensor::from<float>({0, NAN}, {2})}}});
  EXPECT_THAT(error(), HasSubstr("'bias' has NaN or infinity at element 1"));
  write_tensor_file(path, {{{"bias", normal_tensor({2}, 1)}}, {{"config", "{"}}});
  EXPECT_THAT(error(), HasSubstr("its configuration: not valid JSON"));
}

TEST(Weights, ReadsThePublishedNetwork) {
  NEEDS_SHARED_DATA();
  const Weights weights = read_weights(
      shared_path("published/weights/ProstT5_5ref_2024-06-18_22-46-27/best_model_epoch_257.pt"));
  std::int64_t parameters = 0;
  for (const auto& [name, tensor] : weights.state) parameters += tensor.size();
  EXPECT_EQ(parameters, 1008649);
  EXPECT_EQ(weights.state.at("conv_layers.1.weight").shape(), (Shape{128, 256, 15}));
  EXPECT_FALSE(weights.config);
}

}  // namespace
}  // namespace seamoon::testing
