// The work as users run it: from sample files to written results. Unless a result says otherwise,
// the files are in the page cache.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "bench/cases.h"
#include "bench/sample_set.h"
#include "bench/workload.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/evaluate/results.h"
#include "seamoon/model/predictor.h"
#include "seamoon/model/weights.h"
#include "seamoon/train/trainer.h"
#include "tests/reference/network.h"
#include "tests/reference/values.h"
#include "tests/support/program.h"

namespace seamoon::bench {
namespace {

constexpr int kTestSet = 1121;  // proteins in the paper's

// Runs the program on the benchmark's device.
testing::Outcome run_program(const Settings& settings, const Path& folder,
                             std::vector<std::string> arguments) {
  const kernels::DeviceInfo& info = settings.device.info();
  arguments.insert(
      arguments.end(),
      {"--quiet", "-d", info.gpu < 0 ? "cpu" : fmt::format("cuda:{}", info.gpu), "--threads",
       std::to_string(info.threads), "--precision", std::string(name_of(settings.precision))});
  testing::Outcome outcome = testing::run_seamoon(arguments, folder);
  require(outcome.status == 0, "seamoon {} failed: {}", arguments[0], outcome.err);
  return outcome;
}

// Takes the samples out of the page cache, as a data set larger than memory would.
void evict(const SampleSet& set) {
  for (const std::string& name : set.names) {
    const int descriptor = open(set.samples.path_of(name).c_str(), O_RDONLY | O_CLOEXEC);
    require(descriptor >= 0 && fdatasync(descriptor) == 0, "cannot flush the sample {}", name);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
  }
}

// Plain reads of all the samples, enough at once to keep the disk busy.
double disk_seconds(const Settings& settings, const SampleSet& set) {
  return repeat(settings.seconds,
                [&] {
                  evict(set);
                  return wall_seconds([&] {
                    kernels::cpu::parallel_for(
                        8, std::ssize(set.names), [&](std::int64_t i, int /*thread*/) {
                          static thread_local std::vector<char> buffer(4 << 20);
                          std::ifstream(set.samples.path_of(set.names[i]))
                              .read(buffer.data(), std::ssize(buffer));
                        });
                  });
                })
      .seconds;
}

// Streams from the disk if there is a limit, and must then repeat the resident run's first loss.
Result time_epochs(const Settings& settings, const SampleSet& set, std::size_t most_bytes,
                   double& first_loss) {
  const bool streams = most_bytes > 0;
  std::unique_ptr<Trainer> trainer;
  const double loading = wall_seconds([&] {
    trainer = std::make_unique<Trainer>(
        Dataset::Options{set.config, settings.precision, most_bytes}, settings.device);
  });
  const double loss = trainer->run_epoch().training_loss;
  if (streams) require_right("the streamed epoch", std::abs(loss - first_loss), 0);
  first_loss = loss;
  const auto epoch = [&] {
    if (streams) evict(set);
    return trainer->run_epoch().seconds;
  };
  return {.name = fmt::format("epoch, {} files, {}", set.names.size(),
                              streams ? "streamed from the disk" : "resident"),
          .time = repeat(settings.seconds, epoch),
          .flops = kTrainingFlops * set.residues,
          .bytes = 2.0 * set.residues * 1024 * sizeof(bf16),
          .residues = set.residues,
          .note = fmt::format("loaded in {:.2f} s", loading)};
}

// Process start to exit, each time into a new folder.
Result time_program(const Settings& settings, const SampleSet& set, const Path& list,
                    const Tensor& first_answer) {
  double megabytes = 0;
  const Timing time = repeat(settings.seconds, [&] {
    const testing::Scratch out;
    const testing::Outcome outcome = run_program(
        settings, set.folder.path(),
        {"infer", "-m", "model/best.safetensors", "-l", list, "-p", "samples", "-o", out.path()});
    require_right("infer",
                  reference::relative_error(testing::read_motion(out / "model/protein0_mode_0.txt"),
                                            first_answer.slice(0, 1)),
                  settings.precision == DType::bf16 ? 2e-2 : 1e-4);
    megabytes = std::max(megabytes, outcome.peak_megabytes);
    return outcome.seconds;
  });
  return {.name = "", .time = time, .note = fmt::format("{:.0f} MB", megabytes)};
}

// The slowest of the three parts of `infer`, each timed alone with all the threads.
void find_floor(const Settings& settings, const SampleSet& set, const std::vector<int>& lengths,
                Result& result) {
  const auto in_parallel = [&](const std::function<void(std::int64_t)>& work) {
    return wall_seconds([&] {
      kernels::cpu::parallel_for(settings.device.info().threads, std::ssize(set.names),
                                 [&](std::int64_t i, int /*thread*/) { work(i); });
    });
  };
  const double reading = repeat(settings.seconds, [&] {
                           return in_parallel([&](std::int64_t i) {
                             std::ignore = set.samples.load(set.names[i], {});
                           });
                         }).seconds;

  Random random(1);
  const Tensor values = reference::random_values({9 * std::ranges::max(lengths)}, random);
  const double writing =
      repeat(settings.seconds, [&] {
        const testing::Scratch out;
        const auto writer = motion_writer({out.path(), set.names}, MotionFormat::text);
        return in_parallel([&](std::int64_t i) {
          writer->add(i, {.name = "", .sequence = std::string(lengths[i], 'A'), .embedding = {}},
                      values.slice(0, 9 * lengths[i]).reshape({3, lengths[i], 3}));
        });
      }).seconds;

  double arithmetic = 0;
  Settings resident = settings;
  resident.scale = 1;
  resident.report = [&](const Result& part) {
    arithmetic = part.time.seconds / part.residues * set.residues;
  };
  inference_case(resident);

  result.library = "its slowest part";
  result.library_seconds = std::max({reading, writing, arithmetic});
  result.note += fmt::format("; arithmetic {:.2f} s, reading {:.2f} s, writing {:.2f} s",
                             arithmetic, reading, writing);
}

}  // namespace

void epoch_case(const Settings& settings) {
  const SampleSet set(typical_lengths(kTestSet * settings.scale));
  write_file(set.folder / "config.json", to_json(set.config));
  const testing::Outcome program = run_program(
      settings, set.folder.path(),
      {"train", "-c", "config.json", "-o", "run", "--set", "Training_Configuration.nb_epochs=1"});

  double first_loss = 0;
  Result resident = time_epochs(settings, set, 0, first_loss);
  resident.note +=
      fmt::format("; `train` takes {:.0f} MB of the host for {:.0f} MB in 16 bits",
                  program.peak_megabytes, set.residues * 15 / 14 * 1024 * sizeof(bf16) / 1e6);
  settings.report(resident);
  Result streamed = time_epochs(settings, set, std::size_t{200} << 20U, first_loss);
  const double disk = disk_seconds(settings, set);
  streamed.library = "the slower of disk and resident";
  streamed.library_seconds = std::max(disk, resident.time.seconds);
  streamed.note = fmt::format("the disk alone takes {:.2f} s", disk);
  settings.report(streamed);
}

void files_case(const Settings& settings) {
  std::vector<int> lengths = typical_lengths(kTestSet * settings.scale);
  lengths[0] = 282;
  const SampleSet set(lengths);
  const TensorMap weights = seeded_weights();
  make_directories(set.folder / "model");
  write_weights(set.folder / "model/best.safetensors", {weights, set.config});
  write_file(set.folder / "one.txt", set.names[0]);
  const Tensor answer =
      reference::predict({}, weights, set.samples.load(set.names[0], {}).embedding);

  Result all = time_program(settings, set, set.config.data.training_list, answer);
  all.name = fmt::format("`infer` on {} files, start to exit", lengths.size());
  all.residues = set.residues;
  find_floor(settings, set, lengths, all);
  settings.report(all);
  Result one = time_program(settings, set, "one.txt", answer);
  one.name = "`infer` on one protein of 282 residues, start to exit";
  settings.report(one);
}

}  // namespace seamoon::bench
