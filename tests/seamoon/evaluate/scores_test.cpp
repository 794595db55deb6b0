#include "seamoon/evaluate/scores.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

constexpr Matrix3 kMirrorAndDouble{{{0, 1.2, 1.6}, {2, 0, 0}, {0, -1.6, 1.2}}};

VectorField random_field(int length, int seed) {
  return to_field(normal_tensor({length, 3}, seed));
}

std::vector<double> values_of(const VectorField& field) {
  return {flat(field).begin(), flat(field).end()};
}

// Motion k moves residue k alone, along axis k.
GroundTruth three_unit_motions() {
  GroundTruth truth{std::vector(3, VectorField(4)), {1, 1, 1, 1}};
  for (int k = 0; k < 3; ++k) truth.motions[k][k][k] = 1;
  return truth;
}

TEST(Scores, AlignedNsseIgnoresOrientationHandednessAndScale) {
  const GroundTruth truth = ground_truth(made_up_sample("a", 20), 1);
  const VectorField prediction = transformed(kMirrorAndDouble, truth.motions[0]);
  const Fit fit = aligned_fit(prediction, truth.motions[0], truth.weights);
  EXPECT_NEAR(fit.nsse, 0, 1e-14);
  EXPECT_THAT(values_of(transformed(fit.transform, prediction)),
              Pointwise(DoubleNear(1e-13), values_of(truth.motions[0])));
  EXPECT_GT(oriented_nsse(prediction, truth.motions[0], truth.weights), 0.5);
}

TEST(Scores, NsseIsTheWeightedShareOfTheTruthThatIsMissed) {
  const VectorField truth{{1, 0, 0}, {0, 2, 0}}, prediction{{-5, 0, 0}, {0, 0, 0}};
  const std::vector<double> weights{1, 0.5};
  EXPECT_NEAR(aligned_fit(prediction, truth, weights).nsse, 2 / 3.0, 1e-15);
  EXPECT_NEAR(oriented_nsse(prediction, truth, weights), 2 / 3.0, 1e-15);
}

TEST(Scores, TrueMotionsAreScaledToTheCoveredResidues) {
  const Sample sample = made_up_sample("a", 10);
  sample.coverage.data<double>()[4] = 0;
  const VectorField motion = ground_truth(sample, 2).motions.at(1);
  EXPECT_NEAR(inner(motion, motion), 9, 1e-13);
  const auto* columns = sample.eigenvectors.data<double>();
  EXPECT_NEAR(motion[1][2] / motion[0][0], columns[5 * 5 + 1] / columns[1], 1e-13);
}

TEST(Scores, MatchingIsGreedyAndOneToOne) {
  EXPECT_THAT(greedy_matches({{0.2, 0.3, 0.9}, {0.1, 0.8, 0.7}, {0.5, 0.3, 0.6}}),
              ElementsAre(Match{1, 0, 0.1}, Match{0, 1, 0.3}, Match{2, 2, 0.6}));
}

TEST(Scores, RmsipCountsTheDimensionsThatAreShared) {
  const GroundTruth truth = three_unit_motions();
  const std::vector<Match> matches{{0, 2, 0}, {1, 0, 0}, {2, 1, 0}};
  std::vector<VectorField> predictions(3);
  for (int k = 0; k < 3; ++k)
    predictions[k] = transformed(kMirrorAndDouble, truth.motions[matches[k].truth]);
  EXPECT_NEAR(rmsip(predictions, truth, matches), 1, 1e-14);
  predictions[2] = predictions[0];
  EXPECT_NEAR(rmsip(predictions, truth, matches), std::sqrt(2 / 3.0), 1e-14);
}

TEST(Scores, RmsipTriesBothSignsOfEachMotion) {
  const GroundTruth truth{{{{1, 0, 0}, {}}, {{}, {1, 0, 0}}}, {1, 1}};
  EXPECT_NEAR(rmsip({{{0, 1, 0}, {}}, {{}, {0, -1, 0}}}, truth, {{0, 0, 0}, {1, 1, 0}}), 1, 1e-14);
}

TEST(Scores, CollectivityIsTheShareOfResiduesThatMove) {
  EXPECT_NEAR(collectivity({{0, 3, 0}, {}, {}, {}}), 0.25, 1e-15);
  EXPECT_NEAR(collectivity({{0, 3, 0}, {3, 0, 0}, {0, 0, -3}, {}}), 0.75, 1e-15);
}

TEST(Scores, ANullPredictionScoresWorstAndNeverNaN) {
  const GroundTruth truth = three_unit_motions();
  const VectorField null(4);
  const Fit fit = aligned_fit(null, truth.motions[0], truth.weights);
  EXPECT_EQ(fit.nsse, 1);
  EXPECT_EQ(transformed(fit.transform, null), null);
  EXPECT_EQ(oriented_nsse(null, truth.motions[0], truth.weights), 1);
  EXPECT_EQ(rmsip({null}, truth, {{0, 0, 1}}), 0);
  EXPECT_EQ(collectivity(null), 0);
}

double determinant(const Matrix3& m) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    sum +=
        m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
  }
  return sum;
}

TEST(Torque, FourDistinctProperRotationsRemoveIt) {
  // One and two residues give matrices of rank 1 and 2.
  for (const int length : {1, 2, 3, 4, 5, 50}) {
    SCOPED_TRACE(length);
    const VectorField motion = random_field(length, 1), structure = random_field(length, 2);
    const auto rotations = torque_free_rotations(motion, structure);
    double previous_expansion = INFINITY;
    for (const Matrix3& rotation : rotations) {
      const VectorField turned = transformed(rotation, motion);
      const Matrix3 moments = outer(structure, turned);
      for (int i = 0; i < 3; ++i)
        EXPECT_NEAR(moments[i][(i + 1) % 3], moments[(i + 1) % 3][i], 1e-12);
      EXPECT_NEAR(determinant(rotation), 1, 1e-13);
      EXPECT_NEAR(inner(turned, turned), inner(motion, motion), 1e-11);
      EXPECT_EQ(std::ranges::count(rotations, rotation), 1);
      EXPECT_LE(inner(structure, turned), previous_expansion + 1e-12);
      previous_expansion = inner(structure, turned);
    }
  }
}

}  // namespace
}  // namespace seamoon::testing
