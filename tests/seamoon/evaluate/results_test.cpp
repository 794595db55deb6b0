#include "seamoon/evaluate/results.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "engine/io/safetensors.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/data/name_list.h"
#include "seamoon/evaluate/scores.h"
#include "tests/support/files.h"
#include "tests/support/samples.h"
#include "tests/support/tables.h"

namespace seamoon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::set<std::string> files_in(const Path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  names.erase(".seamoon");
  return names;
}

std::vector<std::string> column(const Path& table, const std::string& title) {
  std::vector<std::string> cells;
  for (const Record& row : read_records(table)) cells.push_back(row.text(title));
  return cells;
}

Tensor random_motions(int count, int length, int seed = 99) {
  return normal_tensor({count, length, 3}, seed).to(DType::f32);
}

double largest_difference(std::span<const double> a, const Tensor& b) {
  require(std::ssize(a) == b.size(), "the sizes differ");
  const Tensor doubles = b.to(DType::f64);
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    largest = std::max(largest, std::abs(a[i] - doubles.data<double>()[i]));
  return largest;
}

TEST(MotionWriter, WritesOneTextFileAMotion) {
  const Scratch scratch;
  const auto writer = motion_writer({scratch / "new", {"never", "a"}}, MotionFormat::text);
  writer->add(1, made_up_sample("a", 2),
              Tensor::from<float>({1, -2, 0.5, 0, 0, 1e-7F, 7, 8, 9, 1, 2, 3}, {2, 2, 3}));
  writer->finish();
  EXPECT_THAT(files_in(scratch / "new"), ElementsAre("a_mode_0.txt", "a_mode_1.txt"));
  EXPECT_EQ(read_text(scratch / "new/a_mode_0.txt"),
            "1.000000 -2.000000 0.500000\n0.000000 0.000000 0.000000\n");
}

TEST(MotionWriter, BothFormatsHoldTheFourOrientations) {
  const Scratch scratch;
  const Sample sample = made_up_sample("a", 6);
  const Tensor motions = random_motions(2, 6);
  for (const MotionFormat format : {MotionFormat::text, MotionFormat::safetensors}) {
    const auto writer = motion_writer({scratch.path(), {"a"}, true}, format);
    writer->add(0, sample, motions);
    writer->finish();
  }
  EXPECT_EQ(files_in(scratch.path()).size(), 9U);
  const Tensor all = read_safetensors(scratch / "motions.safetensors").tensors.at("a");
  ASSERT_EQ(all.shape(), (Shape{2, 4, 6, 3}));
  const VectorField motion = to_fields(motions)[1];
  const VectorField want =
      transformed(torque_free_rotations(motion, to_field(sample.reference))[2], motion);
  EXPECT_LT(largest_difference(flat(want), read_motion(scratch / "a_mode_1_rot_2.txt")), 1e-6);
  EXPECT_LT(largest_difference(flat(want), all.reshape({8, 18}).slice(6, 1)), 1e-6);
}

TEST(MotionWriter, TheSafetensorsFileDoesNotDependOnTheOrderOfArrival) {
  const Scratch scratch;
  std::vector<std::string> names;
  TensorFile want;
  for (int i = 0; i < 60; ++i) {
    names.push_back(fmt::format("../p{}", i));
    if (i != 7) want.tensors[names.back()] = random_motions(3, 1 + i, i);
  }
  for (const int threads : {1, 4}) {
    const auto writer =
        motion_writer({scratch / std::to_string(threads), names}, MotionFormat::safetensors);
    kernels::cpu::parallel_for(threads, 60, [&](std::int64_t task, int) {
      const int i = static_cast<int>(threads == 1 ? task : 59 - task);
      if (i != 7) writer->add(i, made_up_sample(names[i], 1 + i), want.tensors.at(names[i]));
    });
    writer->finish();
  }
  EXPECT_THAT(files_in(scratch / "4"), ElementsAre("motions.safetensors"));
  EXPECT_TRUE(identical(read_safetensors(scratch / "4/motions.safetensors"), want));
  EXPECT_TRUE(map_file(scratch / "1/motions.safetensors").bytes() ==
              map_file(scratch / "4/motions.safetensors").bytes());
}

TEST(ScoreWriter, WritesThePublishedFilesInTheListsOrder) {
  const Scratch scratch;
  const Sample good = made_up_sample("good", 50), poor = made_up_sample("poor", 60);
  const GroundTruth truth = ground_truth(good, 2);
  const Tensor motions = random_motions(2, 50);
  for (int i = 0; i < 150; ++i)
    motions.data<float>()[i] = static_cast<float>(-3 * flat(truth.motions[1])[i]);

  const auto writer = score_writer({scratch.path(), {"poor", "never", "good"}});
  writer->add(2, good, motions);
  writer->add(0, poor, random_motions(2, 60));
  writer->finish();
  EXPECT_EQ(writer->total(), 2);
  EXPECT_EQ(writer->successes(), 1);
  EXPECT_EQ(files_in(scratch.path()).size(), 2 * 5 + 2U);
  EXPECT_THAT(read_text(scratch / "good_losses.csv"), StartsWith("mode_name,gt_0,gt_1\npred_0,0."));
  EXPECT_LT(largest_difference(flat(truth.motions[1]),
                               read_motion(scratch / "good_pred_0_aligned_on_gt_1.txt")),
            1e-6);
  EXPECT_THAT(read_text(scratch / "pairs.csv"), StartsWith("prot,pred,gt,err\npoor,"));
  EXPECT_THAT(read_text(scratch / "pairs.csv"), HasSubstr("\ngood,1,2,0.00000000\ngood,2,1,0.9"));
  EXPECT_THAT(
      read_text(scratch / "summary.csv"),
      StartsWith("name,length,best_nsse,rmsip,collectivity_0,collectivity_1,"
                 "true_collectivity_0,true_collectivity_1,true_major_axis_0,true_major_axis_1,"
                 "true_minor_axis_0,true_minor_axis_1\npoor,60,0."));
}

TEST(ScoreWriter, TorqueModeScoresEachOrientation) {
  const Scratch scratch;
  const Sample sample = made_up_sample("a", 8);
  const auto writer = score_writer({scratch.path(), {"a"}, true});
  writer->add(0, sample, random_motions(1, 8));
  writer->finish();
  EXPECT_THAT(files_in(scratch.path()),
              ElementsAre("a_losses.csv", "a_pred_0_rot_0.txt", "a_pred_0_rot_1.txt",
                          "a_pred_0_rot_2.txt", "a_pred_0_rot_3.txt", "pairs.csv", "summary.csv"));
  const GroundTruth truth = ground_truth(sample, 1);
  double best = 1;
  for (const Record& row : read_records(scratch / "a_losses.csv")) {
    const VectorField motion =
        to_field(read_motion(scratch / ("a_" + row.text("mode_name") + ".txt")));
    EXPECT_NEAR(row.number("gt_0"), oriented_nsse(motion, truth.motions[0], truth.weights), 1e-6);
    best = std::min(best, row.number("gt_0"));
  }
  EXPECT_EQ(read_records(scratch / "pairs.csv").at(0).number("err"), best);
}

TEST(ScoreWriter, AwkwardNamesStayInTheFolderAndStayText) {
  const Scratch scratch;
  const std::vector<std::string> names{"../x", "=1+1", "a,\"b\"", "chain", "CHAIN"};
  const auto writer = score_writer({scratch / "out", names});
  for (std::size_t i = 0; i < names.size(); ++i)
    writer->add(i, made_up_sample(names[i], 5), random_motions(1, 5));
  writer->finish();
  EXPECT_THAT(files_in(scratch.path()), ElementsAre("out"));
  EXPECT_EQ(files_in(scratch / "out").size(), 5 * 2 + 3U);
  EXPECT_THAT(column(scratch / "out/summary.csv", "name"),
              ElementsAre("../x", "'=1+1", "a,\"b\"", "chain", "CHAIN"));
  EXPECT_THAT(column(scratch / "out/renamed.csv", "file_stem"),
              ElementsAre("_._x", "_1+1", "a__b_", "CHAIN_2"));
}

TEST(ScoreWriter, ABadProteinIsLeftOutAndANullOneIsScored) {
  const Scratch scratch;
  const Sample sample = made_up_sample("a", 5);
  const Tensor motions = Tensor::zeros({3, 5, 3}, DType::f32);
  const auto writer = score_writer({scratch.path(), {"null", "bad"}, true});
  writer->add(0, sample, motions);
  EXPECT_THAT(error_of([&] { writer->add(1, sample, random_motions(3, 4)); }),
              HasSubstr("[K, 5, 3]"));
  motions.data<float>()[0] = NAN;
  EXPECT_THAT(error_of([&] { writer->add(1, sample, motions); }), HasSubstr("NaN"));
  writer->finish();
  EXPECT_THAT(read_text(scratch / "summary.csv"),
              HasSubstr("_2\nnull,5,1.00000000,0.00000000,0.00000000,0.00000000,0.00000000,"));
}

TEST(ScoreWriter, AgreesWithTheReferenceOnThePublishedSamples) {
  NEEDS_SHARED_DATA();
  const SampleFolder samples{shared_path("published/data_test/training_data"), "ProstT5"};
  const auto names = read_name_list(shared_path("published/data_test/split/test_list.txt"));
  const TensorMap predictions =
      read_safetensors(shared_path("reference/predictions.safetensors")).tensors;
  for (const std::string weights : {"ProstT5_5ref", "ProstT5"}) {
    for (const bool torque : {false, true}) {
      SCOPED_TRACE(weights + (torque ? " with torque" : ""));
      const Scratch scratch;
      const auto writer = score_writer({scratch.path(), names, torque});
      kernels::cpu::parallel_for(3, std::ssize(names), [&](std::int64_t i, int) {
        writer->add(i, samples.load(names[i], {.true_motions = 3}),
                    predictions.at(fmt::format("{}/{}", weights, names[i])).to(DType::f32));
      });
      writer->finish();
      expect_reference_scores(scratch.path(), weights, torque, 2e-6);
      EXPECT_EQ(writer->total(), 7);
    }
  }
}

}  // namespace
}  // namespace seamoon::testing
