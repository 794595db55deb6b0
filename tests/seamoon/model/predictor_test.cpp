#include "seamoon/model/predictor.h"

#include <gmock/gmock.h>

#include "engine/io/safetensors.h"
#include "seamoon/model/predict_list.h"
#include "seamoon/model/weights.h"
#include "tests/reference/network.h"
#include "tests/reference/values.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"
#include "tests/support/training.h"

namespace seamoon::testing {
namespace {

using ::testing::HasSubstr;

void expect_each_motion_within(const Tensor& got, const Tensor& want, double tolerance) {
  ASSERT_EQ(got.shape(), want.shape());
  for (int k = 0; k < want.extent(0); ++k) {
    EXPECT_LT(reference::relative_error(got.slice(k, 1), want.slice(k, 1)), tolerance)
        << "motion " << k;
  }
}

TensorMap random_weights(const ModelConfig& config) {
  const Network network(config, Device::host());
  network.initialise(1);
  TensorMap weights = network.state_dict();
  Random random(2);
  for (const auto& [name, tensor] : weights) {
    if (!name.starts_with("bn_")) continue;
    for (float& value : tensor.values<float>()) value += random.uniform(-0.3F, 0.3F);
  }
  return weights;
}

std::vector<Tensor> published_embeddings() {
  std::vector<Tensor> embeddings;
  for (const std::string& name : published_names())
    embeddings.push_back(published_samples().load(name, {}).embedding);
  return embeddings;
}

TEST_P(EveryBackend, PredictsWithAnyWidthFilterDepthAndNumberOfMotions) {
  const ModelConfig configs[] = {{"x", 7, {5}, {4}, 1},
                                 {"x", 33, {17, 3}, {3, 1}, 2, true},
                                 {"x", 64, {48, 32, 16}, {1, 15, 31}, 3},
                                 {"x", 20, {9, 30, 21, 18}, {2, 1, 41, 6}, 4, true, true},
                                 {"x", 16, {16, 16, 16, 16, 16}, {1, 1, 1, 1, 1}, 5, false, true}};
  for (const ModelConfig& config : configs) {
    SCOPED_TRACE(config.motions);
    Random random(3);
    std::vector<Tensor> embeddings;
    for (const int rows : {12, 70, 33})
      embeddings.push_back(reference::random_values({rows, config.embedding_width}, random));
    const TensorMap weights = random_weights(config);
    const auto motions = Predictor(config, weights, device()).predict(embeddings);
    for (std::size_t i = 0; i < embeddings.size(); ++i) {
      expect_each_motion_within(motions[i], reference::predict(config, weights, embeddings[i]),
                                1e-4);
    }
  }
}

TEST_P(EveryBackend, AHugeNeighbourDoesNotChangeAPrediction) {
  const ModelConfig config{"x", 32, {64, 48, 16}, {1, 15, 31}};
  const Predictor predictor(config, random_weights(config), device());
  Random random(1);
  const Tensor protein = reference::random_values({150, 32}, random);
  const Tensor neighbour = reference::random_values({600, 32}, random, DType::f32, 1e8F);
  expect_each_motion_within(predictor.predict({{neighbour, protein, neighbour}})[1],
                            predictor.predict({{protein}})[0], 1e-5);
}

TEST_P(EveryBackend, PublishedWeightsGiveTheReferenceMotions) {
  NEEDS_SHARED_DATA();
  const TensorMap want = read_safetensors(shared_path("reference/predictions.safetensors")).tensors;
  const std::vector<std::string> names = published_names();
  for (const char* model : {"ProstT5_5ref", "ProstT5"}) {
    for (const auto& [precision, tolerance] : {std::pair(DType::f32, 1e-4), {DType::bf16, 2e-2}}) {
      const auto motions =
          Predictor({}, read_weights(published_weights(model)).state, device(), precision)
              .predict(published_embeddings());
      for (std::size_t i = 0; i < names.size(); ++i) {
        SCOPED_TRACE(fmt::format("{} on {} in {}", model, names[i], name_of(precision)));
        expect_each_motion_within(motions[i], want.at(fmt::format("{}/{}", model, names[i])),
                                  tolerance);
      }
    }
  }
}

TEST_P(EveryBackend, PublishedPredictionsDoNotDependOnTheBatch) {
  NEEDS_SHARED_DATA();
  const Predictor predictor({}, read_weights(published_weights("ProstT5_5ref")).state, device());
  const std::vector<Tensor> embeddings = published_embeddings(),
                            together = predictor.predict(embeddings);
  for (std::size_t i = 0; i < embeddings.size(); ++i) {
    expect_each_motion_within(predictor.predict({{embeddings[i]}})[0], together[i], 1e-5);
  }
}

TEST_P(EveryBackend, PublishedWeightsGetTheReferenceScores) {
  NEEDS_SHARED_DATA();
  const Predictor predictor({}, read_weights(published_weights("ProstT5_5ref")).state, device());
  for (const bool torque : {false, true}) {
    const Scratch folder;
    const auto writer = score_writer({folder.path(), published_names(), torque});
    EXPECT_THAT(
        predict_list(predictor, {published_samples(), published_names(), {1024, 3}, 3}, *writer),
        ::testing::IsEmpty());
    expect_reference_scores(folder.path(), "ProstT5_5ref", torque);
    EXPECT_EQ(writer->total(), 7);
    if (!torque) {
      EXPECT_EQ(writer->successes(), 3);
    }
  }
}

TEST(Network, HasThePapersParametersAndStartsUniform) {
  const Network network({}, Device::host());
  network.initialise(8);
  std::int64_t count = 0;
  for (const Tensor& parameter : network.parameters()) count += parameter.size();
  EXPECT_EQ(count, 1008649);
  const Tensor weight = network.state_dict().at("conv_layers.1.weight");
  EXPECT_EQ(weight.shape(), (Shape{128, 256, 15}));
  const auto [least, most] = std::ranges::minmax(weight.values<float>());
  EXPECT_NEAR(most, 1 / std::sqrt(256 * 15), 1e-5);
  EXPECT_NEAR(least, -most, 1e-5);
}

TEST(Network, SaysWhichWeightsDoNotFit) {
  const ModelConfig config{"x", 8, {6, 4}, {1, 3}};
  const auto error_with = [&](const ModelConfig& other) {
    return error_of([&] { Network(config, Device::host()).load(random_weights(other)); });
  };
  EXPECT_THAT(error_with({"x", 9, {6, 4}, {1, 3}}),
              HasSubstr("conv_layers.0.weight is [6, 9, 1], where [6, 8, 1] is needed"));
  EXPECT_THAT(error_with({"x", 8, {6, 4}, {1, 3}, 2}),
              HasSubstr("mode_output_layers.2.bias is missing"));
  EXPECT_THAT(error_with({"x", 8, {6, 4}, {1, 3}, 3, true}),
              HasSubstr("bn_layers.0.bias has no place"));
}

TEST(Network, LoadsThePublishedKeysOfBatchNorm) {
  const ModelConfig config{"x", 8, {6, 4}, {1, 3}, 3, true};
  TensorMap weights = random_weights(config);
  EXPECT_EQ(weights.at("bn_layers.1.running_var").shape(), Shape{4});
  EXPECT_EQ(weights.at("bn_layers.2.weight").shape(), Shape{3});
  weights["bn_layers.0.num_batches_tracked"] = Tensor::zeros({}, DType::i64);
  EXPECT_EQ(error_of([&] { Network(config, Device::host()).load(weights); }), "");
}

}  // namespace
}  // namespace seamoon::testing
