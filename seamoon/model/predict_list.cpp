#include "seamoon/model/predict_list.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>

namespace seamoon {
namespace {

// Each worker takes a batch from file to file on its own stream, so that one's reading and writing
// overlap another's arithmetic, and none waits at a barrier. Batches are fixed by the list, so the
// results do not depend on timing.
class Workers {
 public:
  Workers(const Predictor& predictor, const ListJob& job, ResultWriter& writer)
      : predictor_(predictor),
        job_(job),
        writer_(writer),
        batch_size_(std::max<std::size_t>(job.batch_size, 1)) {}

  std::vector<std::string> run() {
    constexpr std::size_t kMostWorkers = 12;  // each holds up to 50 MB
    const std::size_t threads = predictor_.device().info().threads;
    const std::size_t count = std::clamp<std::size_t>(ceil_div(job_.names.size(), batch_size_), 1,
                                                      std::min(threads, kMostWorkers));
    const auto share = static_cast<int>(threads / count);
    std::vector<std::future<void>> others(count - 1);
    for (auto& other : others) other = std::async(std::launch::async, [&] { work(share); });
    work(share);
    for (auto& other : others) other.get();

    std::vector<std::string> messages;
    messages.reserve(failures_.size());
    for (auto& [index, message] : failures_) messages.push_back(std::move(message));
    return messages;
  }

 private:
  void work(int threads) {
    try {
      const Device stream = predictor_.device().new_stream(threads);
      for (std::size_t first = 0; (first = next_.fetch_add(batch_size_)) < job_.names.size();) {
        run_batch(first, std::min(first + batch_size_, job_.names.size()), stream);
      }
    } catch (...) {
      next_ = job_.names.size();  // the device failed, so the others stop too
      throw;
    }
  }

  void run_batch(std::size_t first, std::size_t end, const Device& stream) {
    std::vector<std::pair<std::size_t, Sample>> samples;
    std::vector<Tensor> embeddings;
    std::int64_t residues = 0;
    for (std::size_t index = first; index < end; ++index) job_.samples.prefetch(job_.names[index]);
    for (std::size_t index = first; index < end; ++index) {
      attempt(index, [&] {
        const Sample& sample =
            samples.emplace_back(index, job_.samples.load(job_.names[index], job_.needs)).second;
        embeddings.push_back(sample.embedding);
        residues += sample.length();
      });
    }
    const std::vector<Tensor> motions = predictor_.predict(embeddings, stream);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      attempt(samples[i].first, [&] {
        const auto& [index, sample] = samples[i];
        about(sample.name, [&] {
          require(!find_non_finite(motions[i]), "the prediction overflowed");
          writer_.add(index, sample, motions[i]);
        });
      });
    }
    const std::scoped_lock lock(mutex_);
    if (job_.progress) job_.progress(static_cast<int>(end - first), residues);
  }

  void attempt(std::size_t index, const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex_);
      failures_[index] = error.what();
    }
  }

  const Predictor& predictor_;
  const ListJob& job_;
  ResultWriter& writer_;
  std::size_t batch_size_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::map<std::size_t, std::string> failures_;
};

}  // namespace

std::vector<std::string> predict_list(const Predictor& predictor, const ListJob& job,
                                      ResultWriter& writer) {
  std::vector<std::string> failures = Workers(predictor, job, writer).run();
  // A mistyped folder must not replace earlier results with empty ones.
  if (failures.size() < job.names.size()) writer.finish();
  return failures;
}

}  // namespace seamoon
