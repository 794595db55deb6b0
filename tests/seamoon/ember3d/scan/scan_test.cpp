#include "seamoon/ember3d/scan/scan.h"

#include <gmock/gmock.h>

#include <atomic>

#include "engine/io/npy.h"
#include "engine/io/safetensors.h"
#include "engine/io/text.h"
#include "seamoon/ember3d/results/colours.h"
#include "seamoon/ember3d/results/formats.h"
#include "seamoon/ember3d/scan/movie.h"
#include "tests/support/chains.h"
#include "tests/support/close.h"
#include "tests/support/environment.h"
#include "tests/support/made_up_folds.h"
#include "tests/support/ranks.h"
#include "tests/support/tables.h"
#include "tests/support/viewers.h"

namespace seamoon::testing {
namespace {

using namespace ember3d;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kFfmpeg = "/usr/bin/ffmpeg";

TEST(MutationScore, IsThePublishedOne) {
  NEEDS_SHARED_DATA();
  const TensorMap want =
      read_safetensors(shared_path("ember3d/reference/short.safetensors")).tensors;
  const Tensor &wild = want.at("distance_map"), &variant = want.at("variant.distance_map");
  EXPECT_TRUE(close(Tensor::from(residue_scores(wild, variant), {24}),
                    want.at("variant.residue_scores"), 1e-10));
  EXPECT_NEAR(mutant_score(wild, variant), want.at("variant.score").values<double>()[0], 1e-10);
  EXPECT_EQ(mutant_score(wild, wild), 1);
}

TEST(MutationScore, ThresholdsAreStrictAndOnlyTheWildTypesRowChoosesNeighbours) {
  const auto map = [](float upper, float lower) {
    return Tensor::from(std::vector<float>{0, upper, lower, 0}, {2, 2});
  };
  const std::vector<double> earned{1, 0.75, 0.5, 0.5, 0.25, 0.25, 0.25, 0.25, 0};
  for (int bins = 0; bins < std::ssize(earned); ++bins) {
    const auto scores = residue_scores(map(14.75F, 15.25F), map(14.75F + 0.5F * bins, 2.25F));
    EXPECT_NEAR(scores[0], earned[bins], 1e-9) << bins;
    EXPECT_EQ(scores[1], 1);
  }
}

TEST(MutationMatrix, EachCellOfThePictureHasItsScoresColour) {
  for (const int length : {2, 37, 500}) {
    const std::string sequence(length, 'C');
    std::vector<double> scores(19 * length);
    for (std::size_t n = 0; n < scores.size(); ++n) scores[n] = n * 37 % 100 / 100.0;
    const MutationMatrix matrix("name", sequence, scores);
    const Image image = matrix.picture();
    for (std::size_t n = 0; n < scores.size(); ++n) {
      const Box cell = matrix.cell_of(matrix.mutations()[n], {0, 0, image.width, image.height}, 14);
      ASSERT_EQ(image.at(cell.x + cell.width / 2, cell.y + cell.height / 2) & 0xFFFFFFU,
                to_pixel(score_colour(scores[n])))
          << length << ' ' << n;
    }
  }
}

// The share of an area's pixels that differ visibly.
double share_changed(const Image& a, const Image& b, const Box& area) {
  int changed = 0;
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      changed += std::ranges::any_of(std::array{0U, 8U, 16U}, [&](unsigned shift) {
        return std::abs(int(a.at(x, y) >> shift & 0xFFU) - int(b.at(x, y) >> shift & 0xFFU)) > 90;
      });
    }
  }
  return 1.0 * changed / (area.width * area.height);
}

TEST(MovieFrames, ARigidMotionChangesNothingAndTheMutationIsMarked) {
  const VectorField chain = helix_bundle(40);
  const MutationMatrix matrix("name", std::string(40, 'A'), std::vector<double>(19 * 40, 0.5));
  FramePainter painter({}, folded_along(chain), matrix);
  const Image still = painter.paint(100, folded_along(chain));
  const FrameLayout layout(FrameSize{});
  const Box cartoon = layout.cartoon;
  EXPECT_GT(share_changed(still, Image(1280, 720), cartoon), 0.05);
  const Folded turned = folded_along(transformed({{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}, chain));
  EXPECT_EQ(share_changed(painter.paint(100, turned), still, {0, 0, 1280, 720}), 0);

  const Image later = painter.paint(600, folded_along(chain));
  EXPECT_GT(share_changed(later, still, cartoon), 0.001);
  EXPECT_LT(share_changed(later, still, cartoon), 0.03);
  EXPECT_GT(share_changed(later, still, {0, 0, 80, cartoon.y}), 0.02) << "the label";
  const Box cell = matrix.cell_of(matrix.mutations()[600], layout.matrix, 12);
  EXPECT_EQ(later.at(cell.x - 1, cell.y) & 0xFFFFFFU, to_pixel(kHighlight));

  // A map whose longest distance is shorter keeps its other colours.
  const Folded compact = folded_along(chain);
  for (float& distance : compact.distance_map.values<float>())
    distance = std::min(distance, 12.25F);
  const Box map = cells_of(layout.map, 12);
  const int third = map.x + 5 * map.width / 80;
  EXPECT_EQ(painter.paint(100, compact).at(third, map.y + 1), still.at(third, map.y + 1));
}

class Scanning : public ::testing::Test {
 protected:
  static constexpr int kPredictions = 19 * 4 + 1;

  Summary run(const Ranks& ranks = {}) {
    return scan_all({out, outputs, ranks}, movie, source, proteins, stems);
  }

  // Every visible file below a folder, with its content.
  static std::map<Path, std::string> files_below(const Path& top) {
    std::map<Path, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(top)) {
      const Path name = entry.path().lexically_relative(top);
      const bool is_record =
          *name.begin() == ".seamoon" || name.parent_path().filename() == ".receipts";
      if (entry.is_directory() || is_record) continue;
      files[name] = map_file(entry).bytes();
    }
    return files;
  }

  // What one uninterrupted run writes.
  std::map<Path, std::string> files_of_one_run() {
    const Scratch other;
    scan_all({other.path(), outputs}, movie, made_up_source(), proteins, stems);
    return files_below(other.path());
  }

  const Scratch folder;
  Path out = folder / "-a:b %d $(c)";
  std::vector<Protein> proteins{{"p.1", "MKVA", "in.fa"}};
  std::vector<std::string> stems{"p.1"};
  Outputs outputs;
  std::optional<MovieJob> movie;
  std::atomic<int> folds = 0;
  std::string refused;
  Source source = made_up_source([this](std::string_view sequence) {
    require(sequence != refused, "stopped");
    ++folds;
  });
};

TEST_F(Scanning, TheLogAndTheTableHoldEachMutantsScore) {
  outputs.distance_array = true;
  EXPECT_THAT(run().failures, ElementsAre(""));
  const std::string log = read_text(out / "p.1/p.1_mutation_log.txt");
  const std::vector<std::string_view> lines = lines_of(log);
  const std::vector<Record> table = read_records(out / "p.1/p.1_mutation_matrix.csv");
  ASSERT_EQ(lines.size(), kPredictions - 1);
  ASSERT_EQ(table.size(), 20);
  auto line = lines.begin();
  for (int i = 0; i < 4; ++i) {
    for (int row = 0; row < 20; ++row) {
      std::string mutant = "MKVA";
      const char from = std::exchange(mutant[i], kAlphabet[row]);
      const double score =
          mutant_score(made_up_fold("MKVA").distance_map, made_up_fold(mutant).distance_map);
      EXPECT_EQ(table[row].text("amino_acid")[0], kAlphabet[row]);
      EXPECT_EQ(table[row].number(fmt::format("{}{}", from, i + 1)), score);
      if (mutant == "MKVA") continue;
      EXPECT_EQ(*line++, fmt::format("{} {} {} {}", from, i + 1, kAlphabet[row], score));
    }
  }
  EXPECT_LT(table[19].number("A4"), 1);
  EXPECT_EQ(read_text(out / "p.1/pdb/p.1_K2W.pdb"),
            pdb_text("MWVA", made_up_fold("MWVA"), "p.1_K2W"));
  EXPECT_TRUE(same_bits(read_npy(out / "p.1/distance_arrays/p.1_A4Y_distances.npy"),
                        made_up_fold("MKVY").distance_map.to(DType::f64)));
  EXPECT_EQ(files_below(out).size(), 3 * kPredictions + 3);
  EXPECT_TRUE(exists(out / "p.1/images/p.1.png"));
}

TEST_F(Scanning, AStoppedScanContinuesOnAnyNumberOfRanks) {
  refused = "MKWA";
  on_ranks(2, [&](const Ranks& ranks) {
    EXPECT_THAT(run(ranks).failures, ElementsAre("in.fa: p.1: rank 1: V3W: stopped"));
  });
  EXPECT_FALSE(exists(out / "p.1/p.1_mutation_log.txt"));
  const int before = folds;
  refused = "";
  write_file(out / "p.1/pdb/.seamoon-1-1.tmp", "half a file");
  on_ranks(3, [&](const Ranks& ranks) { EXPECT_EQ(run(ranks).reused, before); });
  EXPECT_EQ(folds, kPredictions);
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

TEST_F(Scanning, GroupsTakeEachNewMutantOnceOnAnyNumberOfRanks) {
  refused = "MKWA";
  on_ranks(2, [&](const Ranks& ranks) { run(ranks); });
  refused = "";
  std::atomic<int> full_groups = 0;
  source.group_size = [](int, const Request&) { return 4; };
  source.fold_group = [&](std::span<const std::string> sequences, const Request& request) {
    EXPECT_LE(sequences.size(), 4);
    full_groups += sequences.size() == 4;
    std::vector<Folded> results;
    for (const std::string& sequence : sequences) results.push_back(source.fold(sequence, request));
    return results;
  };
  on_ranks(3, [&](const Ranks& ranks) { EXPECT_THAT(run(ranks).failures, ElementsAre("")); });
  EXPECT_GT(full_groups, 0);
  EXPECT_EQ(folds, kPredictions);
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

TEST_F(Scanning, FilesThatAreLostOrAskedForLaterNeedNoPrediction) {
  run();
  remove(out / "p.1/pdb/p.1_M1A.pdb");
  write_file(out / "p.1/images/p.1.png", "");
  outputs.distance_array = true;
  EXPECT_EQ(run().reused, kPredictions);
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

TEST_F(Scanning, NoResultReplacesAFileOfTheUsers) {
  movie.emplace();
  for (const std::string name : {"p.1_mutation_log.txt", "p.1_mutation_matrix.csv", "p.1.mp4",
                                 "distance_images/p.1_K2W.png", "pdb/p.1_K2W.pdb"}) {
    EXPECT_EQ(folds, 0) << "those of the whole scan are refused before any work";
    const Path file = out / "p.1" / name;
    make_directories(file.parent_path());
    write_file(file, "theirs");
    EXPECT_THAT(run().failures, ElementsAre(HasSubstr(name + " is there already")));
    EXPECT_EQ(read_text(file), "theirs");
    remove_all(out);
  }
}

TEST_F(Scanning, ScoresAloneTakeNoCoordinatesAndLittleRoom) {
  outputs = {.pdb = false, .image = false};
  int with_coordinates = 0;
  source.fold = [&](std::string_view sequence, const Request& request) {
    with_coordinates += request.coordinates;
    return made_up_fold(sequence, request);
  };
  run();
  EXPECT_EQ(with_coordinates, 1) << "the wild type";
  EXPECT_EQ(files_below(out).size(), 3);
  EXPECT_LT(file_size(out / "p.1/.receipts/M1A"), 64);
  outputs = {};
  EXPECT_EQ(run().reused, 1);
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

TEST_F(Scanning, AnotherSequenceLeavesNothingOfTheFirstAndAFailureLosesNoOther) {
  run();
  proteins = {{"bad", "GG", "in.fa"}, {"p.1", "WKV", "in.fa"}};
  stems = {"bad", "p.1"};
  refused = "GG";
  EXPECT_THAT(run().failures, ElementsAre("in.fa: bad: stopped", ""));
  proteins.erase(proteins.begin());
  stems.erase(stems.begin());
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

TEST_F(Scanning, TheMovieHasEachMutantInOrderAndNeedsNoNewPrediction) {
  NEEDS_VIEWER(kFfmpeg);
  require_movie_encoder();
  run();
  movie = {{640, 360}, 2};
  on_ranks(2, [&](const Ranks& ranks) { EXPECT_THAT(run(ranks).failures, ElementsAre("")); });
  EXPECT_EQ(folds, kPredictions);
  const Path home = out / "p.1";
  EXPECT_EQ(files_in(home / "distance_images").size(), kPredictions - 1);
  EXPECT_EQ(run_program("/usr/bin/ffprobe",
                        {"-v", "error", "-show_entries",
                         "stream=codec_name,width,height,pix_fmt,r_frame_rate,nb_frames", "-of",
                         "csv=p=0", "p.1.mp4"},
                        home)
                .out,
            "h264,640,360,yuv420p,19/1,76\n");

  run_program(kFfmpeg, {"-i", "p.1.mp4", "-vf", "select=eq(n\\,56)", "-frames:v", "1", "56.png"},
              home);
  const Image decoded = read_png(home / "56.png");
  std::vector<double> scores;
  const std::string log = read_text(home / "p.1_mutation_log.txt");
  for (const std::string_view line : lines_of(log))
    scores.push_back(std::stod(std::string(line.substr(6))));
  const MutationMatrix matrix("p.1", "MKVA", scores);
  FramePainter painter({640, 360}, made_up_fold("MKVA"), matrix);
  // The encoding is lossy, so the frame is only more like its own picture than like any other.
  std::vector<double> unlike;
  for (const Mutation& mutation : matrix.mutations()) {
    std::string mutant = "MKVA";
    mutant[mutation.position] = mutation.to;
    unlike.push_back(share_changed(decoded, painter.paint(unlike.size(), made_up_fold(mutant)),
                                   {0, 0, 640, 360}));
  }
  EXPECT_EQ(std::ranges::min_element(unlike) - unlike.begin(), 56);

  const auto written = last_write_time(home / "p.1.mp4");
  run();
  EXPECT_EQ(last_write_time(home / "p.1.mp4"), written);
}

TEST_F(Scanning, AFailureOfFfmpegIsReportedAndLeavesTheScanAndNoMovie) {
  Environment environment;
  environment.set("PATH", folder.path());
  EXPECT_THAT(error_of(require_movie_encoder), HasSubstr("ffmpeg"));
  write_file(folder / "ffmpeg",
             "#!/bin/sh\nfor last; do :; done\necho half >$last\necho 'no encoder' >&2\nexit 3\n");
  permissions(folder / "ffmpeg", std::filesystem::perms::owner_all);
  movie.emplace();
  EXPECT_THAT(run().failures, ElementsAre(HasSubstr("no encoder")));
  movie.reset();
  EXPECT_TRUE(files_below(out) == files_of_one_run());
}

}  // namespace
}  // namespace seamoon::testing
