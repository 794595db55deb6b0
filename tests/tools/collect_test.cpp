#include <gmock/gmock.h>

#include "seamoon/data/collection.h"
#include "seamoon/data/sample.h"
#include "tests/support/chains.h"
#include "tests/support/environment.h"
#include "tests/support/language.h"
#include "tests/support/tables.h"
#include "tests/support/viewers.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr int kLength = 60;

// One made-up protein, bent in a way that depends on `shape`, without the residues from `gap` to
// `gap_end`. Its residues 30 to 33 are alike, so that only their numbers tell which are missing.
std::string pdb_text(int shape, const std::string& entry = "", int gap = 0, int gap_end = 0) {
  constexpr const char* kNames[] = {"ALA", "LYS", "TRP", "ASP", "PHE", "SER",
                                    "LEU", "HIS", "GLU", "TYR", "VAL"};
  const auto name = [&](int i) {
    return i >= 30 && i <= 33 ? "GLY" : kNames[(i * i + i / 7) % 11];
  };
  std::string text = entry.empty() ? "" : fmt::format("{:62}{}\n", "HEADER", entry);
  for (int i = 0; i < kLength; ++i) {
    if (i % 13 == 0) text += fmt::format("SEQRES{:4} A{:5} ", i / 13 + 1, kLength);
    text += fmt::format(" {}{}", name(i), i % 13 == 12 || i + 1 == kLength ? "\n" : "");
  }
  const std::vector<VectorField> waves = wave_motions(kLength);
  for (int i = 0; Vector3 p : helix_bundle(kLength)) {
    for (int axis = 0; axis < 3; ++axis) p[axis] += 0.5 * shape * waves[shape % 3][i][axis];
    if (i < gap || i >= gap_end) {
      text += fmt::format("ATOM  {0:5}  CA  {1} A{0:4}    {2:8.3f}{3:8.3f}{4:8.3f}\n", i + 1,
                          name(i), p[0], p[1], p[2]);
    }
    ++i;
  }
  return text;
}

class Collect : public ::testing::Test {
 protected:
  void SetUp() override {
    NEEDS_VIEWER("/usr/bin/mmseqs");
    NEEDS_VIEWER("/usr/bin/mafft");
    make_directories(folder / "in");
  }

  void stand_in(const std::string& program, const std::string& script) {
    make_directories(folder / "bin");
    write_file(folder / "bin" / program, "#!/bin/sh\n" + script);
    permissions(folder / "bin" / program, std::filesystem::perms::owner_all);
    environment.set("PATH", (folder / "bin").string() + ":/usr/bin:/bin");
  }
  // MMseqs2 takes seconds to start.
  void put_all_in_one_cluster() {
    stand_in("mmseqs", R"([ "$1" = version ] || sed -n 's/^>/0\t/p' "$2" > "$3"_cluster.tsv)");
  }

  [[nodiscard]] Outcome run(const std::vector<std::string>& arguments) const {
    return run_seamoon(arguments, folder.path());
  }

  // "name: left_out", for each chain.
  [[nodiscard]] std::vector<std::string> fates() const {
    std::vector<std::string> fates;
    for (Record row : read_records(folder / "out/members.csv")) {
      fates.push_back(row.text("name") + ": " + row.cells["left_out"]);
    }
    return fates;
  }

  Scratch folder;
  Environment environment;
};

TEST_F(Collect, GivesDancesCollectionsAndLeadsToATrainedNetwork) {
  NEEDS_SHARED_DATA();
  const std::string out = "my set; $x";
  const Outcome outcome =
      run({"collect", shared_path("structures"), "-o", out, "--references", "3"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto want = read_records(shared_path("reference/collections.tsv"));
  auto got = read_records(folder / out / "stats.csv");
  ASSERT_EQ(got.size(), want.size());
  std::ranges::sort(got, {}, [](const Record& row) { return row.text("name_file"); });
  for (std::size_t i = 0; i < want.size(); ++i) {
    EXPECT_EQ(got[i].text("name_file"), want[i].text("collection"));
    EXPECT_EQ(got[i].text("nb_members"), want[i].text("members"));
    EXPECT_EQ(got[i].text("ref_len"), want[i].text("length"));
    EXPECT_NEAR(got[i].number("rmsd_max"), want[i].number("rmsd_max"), 0.02);
    EXPECT_NEAR(got[i].number("ref_%var_1st"), want[i].number("variance_1st"), 0.005);
    EXPECT_NEAR(got[i].number("ref_col_1st"), want[i].number("collectivity_1st"), 0.005);
  }

  write_language_model(folder / "t5", language::Family::prost_t5, 32);
  write_file(folder / "small.json", R"({
    "Data": {"precomputed_path": "samples", "training_split_path": "lists/train.txt",
             "validation_split_path": "lists/val.txt"},
    "Head": {"in_features": 32, "hidden_sizes": [16, 16, 16]},
    "Training_Configuration": {"nb_epochs": 2}})");
  Outcome last;
  for (const std::vector<std::string>& step : std::vector<std::vector<std::string>>{
           {"split", out + "/stats.csv", "-o", "lists"},
           {"precompute-w-gt", "-p", "lists/all.txt", "-b", out + "/bin_dance", "-a",
            out + "/aln_dance", "-o", "samples", "--encoder", "./t5"},
           {"train", "-c", "small.json", "-o", "run"},
           {"evaluate", "-m", "run/best.safetensors", "-l", "lists/val.txt", "-p", "samples"}}) {
    last = run(step);
    ASSERT_EQ(last.status, 0) << step[0] << ": " << last.err;
  }
  EXPECT_THAT(last.out, StartsWith("total samples: 3, "));
}

TEST_F(Collect, NamesEveryChainAndListsWhatItCannotRead) {
  put_all_in_one_cluster();
  make_directories(folder / "more");
  write_file(folder / "in/open.pdb", pdb_text(0, "1abc"));
  write_file(folder / "in/frame_1.pdb", pdb_text(1, "2XYZ"));
  write_file(folder / "in/frame_2.pdb", pdb_text(2, "2XYZ"));
  write_file(folder / "more/frame_2.pdb", pdb_text(3));
  write_file(folder / "in/=copy.pdb", pdb_text(0));
  write_file(folder / "in/tiny.pdb", pdb_text(0, "", 4, kLength));
  write_file(folder / "in/broken.cif", "data_x\nloop_\n_atom_site.id\n'1\n");
  write_file(folder / "in/notes.csv", "not a structure");
  write_file(folder / "list.txt", "more/frame_2.pdb\nin/open.pdb\nabsent.pdb\n");
  const Outcome outcome = run({"collect", "in", "list.txt", "-o", "out", "-n", "5", "--quiet"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("broken.cif"), HasSubstr("absent.pdb"),
                                 ::testing::Not(HasSubstr("notes"))));
  EXPECT_THAT(fates(), ::testing::ElementsAre("1ABCA: ", "FRAME-1A: ", "FRAME-2-2A: ", "FRAME-2A: ",
                                              "TINYA: too short", "XCOPYA: repeats 1ABCA"));
  EXPECT_EQ(read_records(folder / "out/stats.csv").size(), 4);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "out"), {}), 5);
}

TEST_F(Collect, MissingResiduesKeepTheirPlaceInTheAlignment) {
  put_all_in_one_cluster();
  write_file(folder / "in/a.pdb", pdb_text(0));
  write_file(folder / "in/b.pdb", pdb_text(1, "", 31, 33));
  write_file(folder / "in/c.pdb", pdb_text(2, "", 0, 6));
  ASSERT_EQ(run({"collect", "in", "-o", "out"}).status, 0);
  const Collection collection =
      read_collection("AA_AA", folder / "out/bin_dance", folder / "out/aln_dance");
  std::vector<std::uint8_t> want(3 * kLength, 1);
  std::fill_n(&want[kLength + 31], 2, 0);
  std::fill_n(&want[2 * kLength], 6, 0);
  EXPECT_THAT(want, ::testing::ElementsAreArray(collection.resolved.data<std::uint8_t>(),
                                                collection.resolved.size()));
}

TEST_F(Collect, SaysWhichProgramIsMissingOrFailed) {
  write_file(folder / "in/a.pdb", pdb_text(0));
  write_file(folder / "in/b.pdb", pdb_text(1, "", 0, 6));
  environment.set("PATH", folder / "bin");
  EXPECT_THAT(run({"collect", "in", "-o", "out"}).err, HasSubstr("install the package mmseqs2"));
  put_all_in_one_cluster();
  environment.set("PATH", folder / "bin");
  EXPECT_THAT(run({"collect", "in", "-o", "out"}).err, HasSubstr("install the package mafft"));
  EXPECT_FALSE(exists(folder / "out"));

  stand_in("mafft", R"([ "$1" = --version ] || { echo out of memory >&2; exit 2; })");
  const Outcome outcome = run({"collect", "in", "-o", "out"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              HasSubstr("the cluster of AA: mafft failed with status 2: out of memory"));
}

TEST_F(Collect, SamplesWhoseNamesDifferOnlyInCaseAreFoundAgain) {
  put_all_in_one_cluster();
  std::string lower = pdb_text(1);
  for (std::size_t at = 0; (at = lower.find("ATOM", at)) != std::string::npos; ++at)
    lower[at + 21] = 'a';
  write_file(folder / "in/x.pdb", pdb_text(0) + lower.substr(lower.find("ATOM")));
  ASSERT_EQ(run({"collect", "in", "-o", "out", "-n", "2"}).status, 0);
  ASSERT_EQ(run({"precompute-w-gt", "-p", "out/stats.csv", "-b", "out/bin_dance", "-a",
                 "out/aln_dance", "-o", "samples", "-e", "none", "--least-motions", "1"})
                .status,
            0);
  const SampleFolder samples{folder / "samples", "none"};
  EXPECT_EQ(read_sample(samples.path_of("XA_XA")).name, "XA");
  EXPECT_EQ(read_sample(samples.path_of("XA_Xa")).name, "Xa");
}

TEST_F(Collect, ARerunLosesNothingUnlessItFinishes) {
  put_all_in_one_cluster();
  write_file(folder / "in/a.pdb", pdb_text(0));
  write_file(folder / "in/b.pdb", pdb_text(1));
  ASSERT_EQ(run({"collect", "in", "-o", "out", "-n", "2"}).status, 0);
  const std::string stats = read_text(folder / "out/stats.csv");
  EXPECT_THAT(run({"collect", "in/a.pdb", "-o", "out"}).err,
              HasSubstr("earlier run in out is kept"));
  EXPECT_EQ(read_text(folder / "out/stats.csv"), stats);
  EXPECT_THAT(run({"collect", "in", "-o", "out"}).err,
              HasSubstr("1 more there are from an earlier"));

  // The larger cluster, of a, b and c, is done when the aligner of the other one ends the program.
  write_file(folder / "in/c.pdb", pdb_text(2));
  write_file(folder / "in/d.pdb", pdb_text(0));
  write_file(folder / "in/e.pdb", pdb_text(1, "", 0, 6));
  stand_in("mmseqs",
           R"([ "$1" = version ] || printf '0\t0\n0\t1\n0\t2\n3\t3\n3\t4\n' > "$3"_cluster.tsv)");
  stand_in("mafft", R"([ "$1" = --version ] || kill -9 $PPID)");
  ASSERT_EQ(run({"collect", "in", "-o", "out", "--threads", "1"}).status, 128 + 9);
  EXPECT_EQ(read_collection("AA_AA", folder / "out/bin_dance", folder / "out/aln_dance")
                .resolved.extent(0),
            2);
}

TEST_F(Collect, AStoppedRunContinuesWithWhatIsUnchanged) {
  for (int i = 0; const char* name : {"a", "b", "c", "d"})
    write_file(folder / fmt::format("in/{}.pdb", name), pdb_text(i++ % 2));
  write_file(folder / "in/e.pdb", pdb_text(2, "", 0, 6));
  write_file(folder / "in/f.pdb", "ATOM  broken");
  // The larger cluster, of a, b and c, needs no aligner, and is done first.
  const std::string clusters = R"(printf '0\t0\n0\t1\n0\t2\n3\t3\n3\t4\n' > "$3"_cluster.tsv)";
  const auto stopped_and_continued = [&](const std::string& out, const auto& between) {
    const std::vector<std::string> command{"collect", "in", "-o", out, "-n", "2", "--threads", "1"};
    stand_in("mmseqs", R"([ "$1" = version ] || )" + clusters);
    stand_in("mafft", R"([ "$1" = --version ] || kill -9 $PPID)");
    EXPECT_EQ(run(command).status, 128 + 9);
    remove(folder / "bin/mafft");
    EXPECT_EQ(run({"collect", "mistyped", "-o", out}).status, 1);
    between();
    EXPECT_EQ(run({"collect", "in", "-o", out + "_whole", "-n", "2"}).status, 1);
    stand_in("mmseqs", R"([ "$1" = version ])");
    const Outcome outcome = run(command);
    EXPECT_THAT(outcome.err, HasSubstr("f.pdb: line 1"));
    EXPECT_FALSE(exists(folder / out / ".collecting"));
    for (const char* part : {"", "bin_dance", "aln_dance"}) {
      const std::vector<Path> want = files_in(folder / (out + "_whole") / part);
      EXPECT_EQ(files_in(folder / out / part).size(), want.size());
      for (const Path& file : want) {
        EXPECT_EQ(map_file(folder / out / part / file.filename()).bytes(), map_file(file).bytes());
      }
    }
    return outcome.err;
  };
  EXPECT_THAT(stopped_and_continued("same", [] {}),
              AllOf(HasSubstr("5 files and 1 clusters kept"), HasSubstr("4 collections of 2")));
  const auto move_one = [&] { write_file(folder / "in/b.pdb", pdb_text(4) + "END\n"); };
  EXPECT_THAT(stopped_and_continued("changed", move_one), HasSubstr("4 files and 0 clusters kept"));
}

TEST_F(Collect, RefusesToReplaceAnotherProgramsResults) {
  for (const char* file : {"stats.csv", "bin_dance/AA_AA_raw_coords_ca.bin"}) {
    remove_all(folder / "out");
    make_directories(folder / "out/bin_dance");
    write_file(folder / "out" / file, "theirs");
    EXPECT_THAT(run({"collect", "in", "-o", "out"}).err, HasSubstr("is there already")) << file;
  }
}

}  // namespace
}  // namespace seamoon::testing
