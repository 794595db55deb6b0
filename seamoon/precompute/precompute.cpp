#include "seamoon/precompute/precompute.h"

#include <atomic>

#include "engine/io/stored.h"
#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/data/sharing.h"
#include "seamoon/evaluate/output.h"

namespace seamoon {
namespace {

constexpr const char* kSourceKey = "made_from";

// Empty if there is none, or only a damaged one.
Sample earlier_sample(const Path& path) {
  try {
    std::error_code absent;
    return exists(path, absent) ? read_sample(path) : Sample{};
  } catch (const Error&) {
    return {};
  }
}

// A `.safetensors` sample also hides the `.pt` one of its name.
void require_nothing_lost(const Sample& sample, const Path& path) {
  if (sample.eigenvectors.defined()) return;
  for (const Path& file : {path, Path(path).replace_extension(".pt")}) {
    const Sample earlier = earlier_sample(file);
    require(!earlier.eigenvectors.defined(),
            "{} has true motions, which its new sample would lack; choose another folder",
            file.string());
    require(file != path || earlier.name.empty() || earlier.name == sample.name,
            "{} is the sample of '{}'; choose another folder", file.string(),
            excerpt(earlier.name));
  }
}

std::string source_of(const Sample& sample, const std::string& origin) {
  std::string all =
      fmt::format("{}\n{}\n{}\n{}", SEAMOON_VERSION, origin, sample.name, sample.sequence);
  for (const auto& [key, tensor] : to_tensor_file(sample).tensors) all += bytes_of(tensor);
  return fingerprint(all);
}

class Run {
 public:
  Run(const PrecomputeJob& job, const language::Encoder* encoder)
      : job_(job),
        encoder_(encoder),
        model_(encoder != nullptr ? embedding_model_of(encoder->family()) : "none"),
        files_({.folder = job.folder, .names = job.names, .ranks = job.ranks, .source = job.origin},
               "precompute-" + model_),
        failures_(job.names.size()) {}

  PrecomputeSummary run() {
    const auto length_of = [&](std::size_t index) {
      std::int64_t length = 0;
      attempt(index, [&] { length = job_.length_of(index); });
      return length;
    };
    const auto lengths = agreed_lengths(job_.names, length_of, job_.ranks);
    pool(failures_, job_.ranks);
    const auto batches =
        own_batches(batches_of(lengths, job_.batch_rows, job_.ranks), lengths, job_.ranks);
    if (job_.started) job_.started(residues_in(batches, lengths));
    for (const Stretch& batch : batches) {
      const std::int64_t computed = run_batch(batch);
      if (job_.progress) job_.progress(residues_in({&batch, 1}, lengths), computed);
    }
    files_.finish();
    pool(failures_, job_.ranks);
    std::erase(failures_, "");
    return {summed(reused_, job_.ranks), std::move(failures_), files_.ledger().close(job_.ranks)};
  }

 private:
  // Returns the residues computed.
  std::int64_t run_batch(const Stretch& batch) {
    std::vector<Sample> samples(batch.size());  // without a sequence if failed, or done already
    const auto for_each = [&](const std::function<void(std::size_t, Sample&)>& work) {
      kernels::cpu::parallel_for(job_.threads, std::ssize(samples), [&](std::int64_t i, int) {
        attempt(batch.first + i, [&] { work(batch.first + i, samples[i]); });
      });
    };
    for_each([&](std::size_t index, Sample& sample) { sample = sample_to_write(index); });
    std::string failure;  // a protein too long for the device's memory is a batch alone
    try {
      if (encoder_ != nullptr) add_embeddings(samples);
    } catch (const Error& error) {
      failure = error.what();
    }
    std::atomic<std::int64_t> residues = 0;
    for_each([&](std::size_t index, Sample& sample) {
      if (sample.sequence.empty()) return;
      require(failure.empty(), "{}", failure);
      files_.ledger().write_with(path_of(index),
                                 [&](const Path& path) { write_sample(path, sample); });
      residues += sample.length();
    });
    return residues;
  }

  Sample sample_to_write(std::size_t index) {
    Sample sample = job_.make(index);
    require_nothing_lost(sample, path_of(index));
    if (!job_.origin.empty()) {
      const std::string source = source_of(sample, job_.origin);
      sample.extras.metadata[kSourceKey] = source;
      if (earlier_sample(path_of(index)).extras.metadata[kSourceKey] == source) {
        ++reused_;
        return {};
      }
    }
    files_.ledger().require_free(path_of(index));
    return sample;
  }

  void add_embeddings(std::vector<Sample>& samples) const {
    std::vector<std::string> sequences;
    for (const Sample& sample : samples) {
      if (!sample.sequence.empty()) sequences.push_back(sample.sequence);
    }
    const std::vector<Tensor> embeddings = encoder_->embed(sequences);
    auto next = embeddings.begin();
    for (Sample& sample : samples) {
      if (sample.sequence.empty()) continue;
      sample.embedding = *next++;
      sample.extras.metadata["emb_model"] = model_;
    }
  }

  [[nodiscard]] Path path_of(std::size_t index) const {
    return files_.path_of(index, model_ + "_data.safetensors");
  }

  // Does nothing for a protein that has failed.
  void attempt(std::size_t index, const std::function<void()>& work) {
    try {
      if (failures_[index].empty()) work();
    } catch (const Error& error) {
      failures_[index] = fmt::format("{}: {}", excerpt(job_.names[index]), error.what());
    }
  }

  const PrecomputeJob& job_;
  const language::Encoder* encoder_;
  std::string model_;
  ProteinFiles files_;
  std::vector<std::string> failures_;
  std::atomic<int> reused_ = 0;
};

}  // namespace

Sample sample_of(const Protein& protein) {
  Sample sample{protein.name, protein.sequence, {}};
  sample.coverage = Tensor::from(std::vector<double>(sample.length(), 1), {sample.length()});
  if (protein.structure) {
    sample.reference = Tensor::empty({3 * sample.length()}, DType::f64);
    auto* next = sample.reference.data<double>();
    for (const Residue& residue : protein.structure->residues) {
      next = std::ranges::copy(residue.position, next).out;
    }
  }
  return sample;
}

PrecomputeSummary precompute(const PrecomputeJob& job, const language::Encoder* encoder) {
  return Run(job, encoder).run();
}

}  // namespace seamoon
