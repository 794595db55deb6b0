#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "seamoon/data/collection.h"
#include "seamoon/evaluate/scores.h"
#include "seamoon/view/trajectory.h"
#include "tests/support/chains.h"
#include "tests/support/environment.h"
#include "tests/support/tables.h"
#include "tests/support/viewers.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Nma : public ::testing::Test {
 protected:
  void write_bundle(const std::string& file, int length) const {
    write_file(folder / file, pdb_trajectory(bundle_protein("", length).structure.value_or(Chain{}),
                                             VectorField(length, Vector3{})));
  }
  [[nodiscard]] Outcome run(const std::vector<std::string>& arguments) const {
    return run_seamoon(arguments, folder.path());
  }
  [[nodiscard]] VectorField motion(const std::string& name, int k) const {
    return to_field(read_motion(folder / fmt::format("out/{}_mode_{}.txt", name, k)));
  }

  Scratch folder;
};

TEST_F(Nma, WritesWhatPredictWritesAndListsTheRest) {
  write_bundle("x.pdb", 120);
  write_bundle("pair.pdb", 2);
  write_file(folder / "s.fa", ">s\nMKV\n");
  const Outcome outcome = run({"nma", "x.pdb", "pair.pdb", "s.fa", "-o", "out"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("pair.pdb: pair_A: 3 modes are wanted, and its network gives 1"),
                    HasSubstr("s.fa: s: normal modes need a structure")));
  for (const char* file : {"x_A.nmd", "x_A_mode_2.pdb", "x_A_pymol.py", "x_A.bild", "index.html"}) {
    EXPECT_TRUE(exists(folder / "out" / file)) << file;
  }
  for (int k = 0; k < 3; ++k) {
    EXPECT_NEAR(inner(motion("x_A", k), VectorField(120, {1, 2, 3})), 0, 1e-3);
    for (int l = 0; l < 3; ++l)
      EXPECT_NEAR(inner(motion("x_A", k), motion("x_A", l)), k == l ? 120 : 0, 1e-3);
  }
}

TEST_F(Nma, ReplacesItsOwnResultsAndNoOthers) {
  write_bundle("x.pdb", 30);
  for (int time = 0; time < 2; ++time) ASSERT_EQ(run({"nma", "x.pdb", "-o", "out"}).status, 0);
  write_file(folder / "out/index.html", "<p>Our laboratory");
  EXPECT_THAT(run({"nma", "x.pdb", "-o", "out"}).err, HasSubstr("index.html is there already"));
  write_file(folder / "pairs.csv", "a network's");
  write_file(folder / "list.txt", "A_A\n");
  EXPECT_THAT(run({"nma", "-p", "list.txt", "-b", ".", "-a", ".", "-o", "."}).err,
              HasSubstr("pairs.csv is there already"));
}

TEST_F(Nma, NeedsStructuresOrCollections) {
  EXPECT_EQ(run({"nma", "-o", "out"}).status, 2);
  EXPECT_EQ(run({"nma", "--prefixes", "list", "-o", "out"}).status, 2);
  EXPECT_EQ(run({"nma", "x.pdb", "-p", "list", "-b", ".", "-a", ".", "-o", "out"}).status, 2);
}

TEST_F(Nma, EqualsProdyAtEqualSettings) {
  NEEDS_VIEWER(kPrody);
  constexpr int kLength = 150;
  write_bundle("x.pdb", kLength);
  Environment environment;
  environment.set("HOME", folder.path());  // ProDy saves its settings there
  for (const auto& [cutoff, springs] : {std::pair{"15", "uniform"}, {"16", "gaussian"}}) {
    ASSERT_EQ(run({"nma", "x.pdb", "-o", "out", "--springs", springs, "--cutoff", cutoff, "--ends",
                   "free"})
                  .status,
              0);
    const Outcome prody =
        run_program(kPython, {source_file("tests/tools/prody_modes.py"), "x.pdb", cutoff, springs},
                    folder.path());
    ASSERT_EQ(prody.status, 0) << prody.err;
    std::istringstream numbers(prody.out);
    const std::vector<Record> eigenvalues = read_records(folder / "out/eigenvalues.csv");
    for (int k = 0; k < 3; ++k) {
      double eigenvalue = 0;
      VectorField theirs(kLength);
      numbers >> eigenvalue;
      for (auto& [x, y, z] : theirs) numbers >> x >> y >> z;
      EXPECT_NEAR(eigenvalues.at(k).number("eigenvalue") / eigenvalue, 1, 1e-6);
      EXPECT_NEAR(std::abs(inner(motion("x_A", k), theirs)) / std::sqrt(kLength), 1, 1e-6);
    }
  }
}

TEST_F(Nma, DoesAsWellAsThePapersBaselineOnThePublishedCollections) {
  NEEDS_SHARED_DATA();
  const Path data = shared_path("published/data_test");
  const Outcome outcome = run({"nma", "--prefixes", data / "example_list.txt", "--bin-dir",
                               data / "bin_dance", "--aln-dir", data / "aln_dance", "-o", "out"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  int successes = 0;
  double sum = 0;
  for (const Record& row : read_records(folder / "out/summary.csv")) {
    // From the written motions, which are not turned onto the truth.
    const std::string& name = row.text("name");
    const GroundTruth truth = ground_truth(
        ground_truth(read_collection(name, data / "bin_dance", data / "aln_dance"), 3), 3);
    double best = 1;
    for (int k = 0; k < 3; ++k) {
      const VectorField mode = motion(name, k);
      for (const VectorField& wanted : truth.motions)
        best = std::min(best, oriented_nsse(mode, wanted, truth.weights));
    }
    EXPECT_NEAR(row.number("best_nsse"), best, 1e-5) << name;
    successes += best < kSuccessNsse;
    sum += best;
  }
  EXPECT_EQ(outcome.out, fmt::format("total samples: 70, success: {}\n", successes));
  EXPECT_EQ(read_records(folder / "out/pairs.csv").size(), 3 * 70);
  EXPECT_GE(successes, 23);
  EXPECT_LE(sum / 70, 0.723);
}

TEST_F(Nma, APlainNetworksFreeHingesAreNeverModes) {
  NEEDS_SHARED_DATA();
  const Path data = shared_path("published/data_test");
  write_file(folder / "loose.txt", "1D4M1_1D4M1\n1OVZA_1OVZB\n4MTKA_4UHVA\n6TB9A4_6TB9A5\n");
  const Outcome outcome =
      run({"nma", "-p", "loose.txt", "-b", data / "bin_dance", "-a", data / "aln_dance", "-o",
           "out", "--springs", "uniform", "--cutoff", "10", "--ends", "free"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const Record& row : read_records(folder / "out/eigenvalues.csv")) {
    EXPECT_GT(row.number("eigenvalue"), 1e-9) << row.text("name");
  }
}

TEST(OrientedRmsip, CountsTheSharedSpanWithoutTurning) {
  const VectorField x{{1, 0, 0}}, y{{0, 2, 0}}, z{{0, 0, 1}}, diagonal{{1, 1, 0}};
  EXPECT_NEAR(oriented_rmsip({diagonal, x}, {{x, y}, {1}}), 1, 1e-12);
  EXPECT_NEAR(oriented_rmsip({x, z}, {{x, y}, {1}}), std::sqrt(0.5), 1e-12);
}

}  // namespace
}  // namespace seamoon::testing
