#include "seamoon/train/demo.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "seamoon/data/synthetic.h"
#include "seamoon/evaluate/scores.h"
#include "seamoon/model/predictor.h"
#include "seamoon/model/weights.h"
#include "seamoon/train/run_files.h"
#include "seamoon/train/train.h"

namespace seamoon {
namespace {

// Writes `count` samples, and their names into `list`, whose stem they start with.
std::vector<std::string> write_set(const Path& list, const Config& config, int count,
                                   std::uint64_t key, int threads) {
  Random random(key);
  std::vector<int> lengths(count);
  for (int& length : lengths) length = 60 + random.below(140);
  auto names = write_synthetic_samples({config.data.samples, config.model.embedding_model},
                                       list.stem().string(), lengths, config.model.embedding_width,
                                       key, threads);
  write_file(list, fmt::format("{}\n", fmt::join(names, "\n")));
  return names;
}

DemoScore score(const std::string& label, const Predictor& predictor,
                const std::vector<Sample>& samples) {
  std::vector<Tensor> embeddings(samples.size());
  std::ranges::transform(samples, embeddings.begin(), &Sample::embedding);
  const std::vector<Tensor> motions = predictor.predict(embeddings);
  DemoScore total{label};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double best = best_nsse(motions[i], samples[i]);
    total.mean_nsse += best / static_cast<double>(samples.size());
    total.successes += best < kSuccessNsse ? 1 : 0;
  }
  return total;
}

}  // namespace

DemoFiles run_demo(const DemoJob& job, const Device& device) {
  const Path& folder = job.folder;
  require(!exists(folder) || is_empty(folder), "{} is not empty: choose another folder with -o",
          folder.string());
  job.started();
  DemoFiles files{folder / "run" / kBestWeightsFile, folder / "unseen.txt", folder / "samples"};
  Config config;
  config.data = {files.samples, folder / "training.txt", folder / "validation.txt"};
  config.training.epochs = 12;
  config.training.batch_size = 32;
  config.training.learning_rate = 0.001;

  const int threads = device.info().threads;
  write_set(config.data.training_list, config, kDemoTraining, 1, threads);
  write_set(config.data.validation_list, config, kDemoValidation, 2, threads);
  const SampleFolder samples{files.samples, config.model.embedding_model};
  std::vector<Sample> unseen;
  for (const std::string& name : write_set(files.list, config, kDemoUnseen, 3, threads)) {
    unseen.push_back(read_sample(samples.path_of(name)));
  }

  TrainingJob training{{config, job.precision}, files.weights.parent_path()};
  training.started = training.epoch_done = [&](const Trainer& trainer) {
    job.scored(score(std::to_string(trainer.history().count()),
                     {config.model, trainer.network().state_dict(), device}, unseen));
  };
  train(training, device);

  const DemoScore best =
      score("best", {config.model, read_weights(files.weights).state, device}, unseen);
  job.scored(best);
  require(best.mean_nsse < kSuccessNsse, "the network has not learnt the motions");
  return files;
}

}  // namespace seamoon
