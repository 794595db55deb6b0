// Against the values of the authors' program, on seeded weights.
#include "seamoon/ember3d/network.h"

#include <cmath>
#include <mutex>

#include "engine/io/safetensors.h"
#include "seamoon/ember3d/results/formats.h"
#include "tests/reference/values.h"
#include "tests/support/devices.h"
#include "tests/support/ember3d.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using ember3d::Pairwise;

const TensorMap& weights() {
  static const TensorMap tensors = seeded_ember3d_weights();
  return tensors;
}

// Every tensor that the network shows or returns, under the reference's names and in its layouts.
TensorMap run_case(const Ember3dCase& seeded, const Device& device, DType precision,
                   const std::function<bool(const std::string&)>& is_wanted) {
  TensorMap got;
  std::mutex mutex;
  const auto observe = [&](const std::string& name, const Tensor& values, int first) {
    if (!is_wanted(name)) return;
    const std::scoped_lock lock(mutex);
    Shape shape = values.shape();
    if (!name.ends_with(".map")) shape[0] = seeded.length;
    const Tensor& all = got.try_emplace(name, Tensor::empty(shape, DType::f32)).first->second;
    all.slice(first, values.extent(0)).copy_from(values.to_host());
  };
  ember3d::Network network(weights(), device, precision);
  const ember3d::Features features = ember3d_features(seeded);
  const ember3d::Folded folded = network.run(
      ember3d_sequence(seeded),
      [&](ember3d::State& state) { network.inputs().project(state, features); },
      {.pairwise = Pairwise::all}, observe);

  TensorMap arranged = ember3d::all_tensors("", folded).tensors;
  for (const auto& [name, values] : got) {
    if (name.find(".stage") != std::string::npos) {
      const Axes features_of(values, "ixc");
      const int vectors = name.ends_with('4') ? ember3d::kAtoms : values.extent(2);
      arranged[name + ".s"] = evaluate("ic", features_of.at('x', 0));
      arranged[name + ".v"] = evaluate("icx", features_of.part('x', 1, 3).part('c', 0, vectors));
    } else if (name.ends_with(".map")) {
      arranged[name] = evaluate("ijh", Axes(values, "hij"));
    } else if (name.ends_with(".after_columns")) {
      arranged[name] = evaluate("ijc", Axes(values, "jic"));
    } else if (name.ends_with(".edges")) {
      for (float& place : values.values<float>()) place = place >= 0 ? 1 : 0;
      arranged[name] = values;
    } else {
      arranged[name] = values;
    }
  }
  return arranged;
}

// Rows 0, 3, 6, ... and columns 1, 4, 7, ...
Tensor sampled(const Tensor& logits, const Shape& shape) {
  Tensor part = Tensor::empty(shape, DType::f32);
  for (int i = 0; i < shape[0]; ++i) {
    for (int j = 0; j < shape[1]; ++j) {
      assign(Axes(part, "ijb").at('i', i).at('j', j),
             Axes(logits, "ijb").at('i', 3 * i).at('j', 3 * j + 1));
    }
  }
  return part;
}

double worst_gap(const Tensor& got, const Tensor& want) {
  const std::vector<double> ours = reference::values_of(got), theirs = reference::values_of(want);
  double worst = 0;
  for (std::size_t i = 0; i < ours.size(); ++i)
    worst = std::isnan(ours[i]) ? INFINITY : std::max(worst, std::abs(ours[i] - theirs[i]));
  return worst;
}

// A distance may be one step off where the mean bin is all but a whole number.
void expect_distances(const Tensor& got, const Tensor& want, const Tensor& mean_bin) {
  for (std::int64_t i = 0; i < want.size(); ++i) {
    const float mean = mean_bin.data<float>()[i];
    ASSERT_NEAR(got.data<float>()[i], want.data<float>()[i],
                std::abs(mean - std::round(mean)) <= 0.001 ? 0.5 : 0);
  }
}

void expect_reference(const char* file, const Ember3dCase& seeded, const Device& device) {
  const TensorFile want = read_safetensors(shared_path("ember3d/reference") / file);
  ASSERT_EQ(ember3d_sequence(seeded), want.metadata.at("sequence"));
  const TensorMap got = run_case(seeded, device, DType::f32, [&](const std::string& name) {
    return want.tensors.contains(name) || want.tensors.contains(name + ".s");
  });
  for (const auto& [name, values] : want.tensors) {
    // These are made from the network's results.
    if (name.starts_with("variant.") || name == "distance_image" || name == "sequence") continue;
    SCOPED_TRACE(name);
    const Tensor ours = name.ends_with(".sampled")
                            ? sampled(got.at(name.substr(0, name.rfind('.'))), values.shape())
                            : got.at(name);
    ASSERT_EQ(ours.shape(), values.shape());
    if (name == "distance_map") {
      expect_distances(ours, values, want.tensors.at("mean_bin"));
      continue;
    }
    const double largest = worst_gap(Tensor::zeros(values.shape(), DType::f32), values);
    const double gap = worst_gap(ours, values);
    EXPECT_LE(gap, name == "mean_bin" ? 0.001 : 1e-4 * std::max(1., largest));
    ::testing::Test::RecordProperty(name, fmt::format("{:.1e} of {:.1f}", gap, largest));
  }
}

TEST_P(EveryBackend, Ember3dMatchesTheAuthorsAfterEveryStage) {
  NEEDS_SHARED_DATA();
  expect_reference("short.safetensors", kShortCase, device());
}

TEST(Ember3dNetwork, MatchesTheAuthorsWhereTheNeighboursAreChosen) {
  NEEDS_SHARED_DATA();
  expect_reference("long.safetensors", kLongCase, Device::cpu(2));
}

// 136 residues would take the emulator minutes.
class RealGpu : public EveryGpu {};
INSTANTIATE_TEST_SUITE_P(, RealGpu, ::testing::Values("cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(RealGpu, Ember3dMatchesTheAuthorsWhereTheNeighboursAreChosen) {
  NEEDS_SHARED_DATA();
  expect_reference("long.safetensors", kLongCase, device());
}

// The reference cases are too short to reach the cap.
TEST(Ember3dNetwork, CapsTheSeparationFrom244Residues) {
  EXPECT_FLOAT_EQ(ember3d::separation(-243), -std::log(244.F));
  EXPECT_EQ(ember3d::separation(244), 5.5F);
  EXPECT_EQ(ember3d::separation(-1000), -5.5F);
}

// At this length, rounding can change which residues are neighbours.
TEST(Ember3dNetwork, InBf16StaysCloseToTheAuthorsAtARealLength) {
  NEEDS_SHARED_DATA();
  const TensorMap want =
      read_safetensors(shared_path("ember3d/reference/long.safetensors")).tensors;
  const TensorMap got =
      run_case(kLongCase, Device::cpu(2), DType::bf16, [](const std::string&) { return false; });
  for (const char* name : {"xyz", "plddt", "mean_bin"})
    EXPECT_LE(reference::relative_error(got.at(name), want.at(name)), 0.02) << name;
}

TEST(Ember3dNetwork, MatchesTheAuthorsOnAVariantsDistancesAlone) {
  NEEDS_SHARED_DATA();
  const ember3d::Features features = ember3d_features(kShortCase);
  for (float& value : features.embedding.slice(11, 1).values<float>()) value = -value;
  ember3d::Network network(weights(), Device::cpu(1), DType::f32);
  const ember3d::Folded folded =
      network.run(ember3d_sequence(kShortCase),
                  [&](ember3d::State& state) { network.inputs().project(state, features); },
                  {.coordinates = false});
  const TensorFile want = read_safetensors(shared_path("ember3d/reference/short.safetensors"));
  expect_distances(folded.distance_map, want.tensors.at("variant.distance_map"), folded.mean_bin);
}

// It is looser after the first choice that rounding could flip: that of the radii in block 2.
TEST_P(EveryBackend, Ember3dInBf16IsCloseToFp32) {
  const Ember3dCase seeded{10, 3, 3};
  const auto is_wanted = [](const std::string& name) {
    return name.starts_with("init.") || name.ends_with("2.pair_update.pair") ||
           name == "block2.xyz";
  };
  const TensorMap got = run_case(seeded, device(), DType::bf16, is_wanted);
  for (const auto& [name, values] : run_case(seeded, Device::cpu(1), DType::f32, is_wanted)) {
    if (name == "distance_map") continue;
    const double error = reference::relative_error(got.at(name), values);
    EXPECT_LE(error, is_wanted(name) ? 0.02 : 0.05) << name;
    RecordProperty(name, fmt::format("{:.4f}", error));
  }
}

}  // namespace
}  // namespace seamoon::testing
