#include "seamoon/view/viewer_files.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "seamoon/data/file_stems.h"
#include "seamoon/evaluate/scores.h"
#include "tests/support/chains.h"
#include "tests/support/program.h"
#include "tests/support/viewers.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kLength = 40;

Chain plain_chain() { return bundle_protein("", kLength).structure.value_or(Chain{}); }

std::map<std::string, std::string> files_of(const Chain& chain,
                                            const std::vector<VectorField>& motions) {
  std::map<std::string, std::string> files;
  write_viewer_files("p", chain, motions,
                     [&](const std::string& name, std::string_view text) { files[name] = text; });
  return files;
}

TEST(ViewerFiles, KeepPdbColumnsAndSkipArrowsOfNoLength) {
  const Chain chain{"",
                    {{{1, 2, 3}, "MSE", -5, 'B'}, {{4.8, 2, 3}, "A\"{", 7}, {{20, 2, 3}, "", 9}}};
  const auto files = files_of(chain, {{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}}, VectorField(3)});
  EXPECT_THAT(
      files.at("p_mode_0.pdb"),
      AllOf(HasSubstr("MODEL        5\nATOM      1  CA  MSE A  -5B      4.464   2.000   3.000  1.00"
                      "  3.46           C\n"),
            ::testing::EndsWith("ENDMDL\nCONECT    1    2\nEND\n")));
  EXPECT_THAT(files.at("p.nmd"), HasSubstr("resnames MSE A__ UNK\nresids 1 2 3\nchainids A A A\n"));
  EXPECT_EQ(files.at("p.bild"),
            ".comment p mode 0\n.color 0.13 0.44 0.85\n"
            ".arrow 1.000 2.000 3.000 4.464 2.000 3.000 0.15 0.45 0.7\n"
            ".comment p mode 1\n.color 0.91 0.42 0.09\n");
  for (const auto& [name, text] : files) EXPECT_THAT(text, Not(HasSubstr("nan"))) << name;
  EXPECT_THAT(error_of([&] { files_of(chain, {VectorField(3, {NAN, 0, 0})}); }),
              HasSubstr("not finite"));
}

TEST(ViewerFiles, TurnToMmcifPastEachOfPdbsLimits) {
  std::vector<Chain> chains(5, plain_chain());
  chains[0].id = "AB";
  chains[1].residues.back().number = 10000;
  chains[2].residues.back().position[0] = -998;  // it fits only while it stands still
  chains[3].residues.back().position[2] = 12000;
  chains[4].residues.back().name = "A1LU6";
  for (const Chain& chain : chains) {
    const auto files = files_of(chain, wave_motions(kLength));
    EXPECT_TRUE(files.contains("p_mode_2.cif") && !files.contains("p_mode_2.pdb"));
  }
}

// Two chains whose names become the same object name, one for each kind of trajectory.
class InViewers : public ::testing::Test {
 protected:
  void SetUp() override {
    Chain with_insertion = plain_chain(), too_wide = plain_chain();
    with_insertion.residues.back() = {with_insertion.residues.back().position, "ALA", 39, 'A'};
    too_wide.id = "B4";
    too_wide.residues.back().number = 12345;
    const auto write = [&](const std::string& name, std::string_view text) {
      write_file(folder / name, text);
    };
    const auto stems = file_stems({"a\"|-b", "a'/.b"});
    write_viewer_files(stems[0], with_insertion, motions, write);
    write_viewer_files(stems[1], too_wide, motions, write);
  }

  // From another folder than the files'.
  [[nodiscard]] Outcome open(const char* viewer, const std::vector<std::string>& files) const {
    std::vector<std::string> arguments{source_file("tests/seamoon/view/open_in_viewers.py"),
                                       viewer};
    for (const std::string& file : files) arguments.push_back(folder / file);
    return run_program(kPython, arguments, Scratch().path());
  }

  Scratch folder;
  std::vector<VectorField> motions = wave_motions(kLength);
};

TEST_F(InViewers, PymolLoadsEveryTrajectoryAndItsArrows) {
  NEEDS_VIEWER(kPymol);
  const Outcome pymol = open("pymol", {"a__-b_pymol.py", "a__.b_pymol.py"});
  ASSERT_EQ(pymol.status, 0) << pymol.err;
  EXPECT_THAT(pymol.out, HasSubstr("window False plays False"));
  EXPECT_THAT(pymol.out, HasSubstr("window True plays True"));
  for (int k = 0; k < 3; ++k) {
    EXPECT_THAT(pymol.out, HasSubstr(fmt::format(
                               "a___b_mode_{0} 16 40 2.00 A 39A\na___b_arrows_{0} arrows\n", k)));
    EXPECT_THAT(pymol.out,
                HasSubstr(fmt::format(
                    "a___b_mode_{0}01 16 40 2.00 B4 12345\na___b_arrows_{0}01 arrows\n", k)));
  }
}

TEST_F(InViewers, ProdyReadsTheModesAndTheTrajectory) {
  NEEDS_VIEWER(kPrody);
  const Outcome prody = open("prody", {"a__-b.nmd", "a__.b.nmd", "a__-b_mode_1.pdb"});
  ASSERT_EQ(prody.status, 0) << prody.err;
  const std::string shares = fmt::format("{:.3f} {:.3f} {:.3f}", collectivity(motions[0]),
                                         collectivity(motions[1]), collectivity(motions[2]));
  EXPECT_EQ(prody.out, fmt::format("40 A 40 {0}\n40 B 40 {0}\n16 40 A\n", shares));
}

}  // namespace
}  // namespace seamoon::testing
