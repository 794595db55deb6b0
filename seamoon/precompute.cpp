#include "seamoon/precompute.h"

#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/evaluate/output.h"

namespace seamoon {
namespace {

// Enough to fill an encoder's batches, and few enough to hold.
constexpr std::size_t kProteinsAtOnce = 64;

// Samples that could not be made have no sequence, and are passed over.
void add_embeddings(std::vector<Sample>& samples, const language::Encoder& encoder) {
  std::vector<std::string> sequences;
  for (const Sample& sample : samples) {
    if (!sample.sequence.empty()) sequences.push_back(sample.sequence);
  }
  const std::vector<Tensor> embeddings = encoder.embed(sequences);
  auto next = embeddings.begin();
  for (Sample& sample : samples) {
    if (sample.sequence.empty()) continue;
    sample.embedding = *next++;
    sample.extras.metadata["emb_model"] = embedding_model_of(encoder.family());
  }
}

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

std::vector<std::string> precompute(const PrecomputeJob& job, const language::Encoder* encoder) {
  const ProteinFiles files({job.folder, job.names});
  const std::string ending = fmt::format(
      "{}_data.safetensors", encoder != nullptr ? embedding_model_of(encoder->family()) : "none");
  std::vector<std::string> failures(job.names.size());
  for (std::size_t first = 0; first < job.names.size(); first += kProteinsAtOnce) {
    std::vector<Sample> samples(std::min(kProteinsAtOnce, job.names.size() - first));
    const auto for_each_good = [&](const std::function<void(std::size_t, Sample&)>& work) {
      kernels::cpu::parallel_for(job.threads, std::ssize(samples), [&](std::int64_t i, int) {
        const std::size_t index = first + i;
        try {
          if (failures[index].empty()) work(index, samples[i]);
        } catch (const Error& error) {
          failures[index] = fmt::format("{}: {}", excerpt(job.names[index]), error.what());
        }
      });
    };
    for_each_good([&](std::size_t index, Sample& sample) { sample = job.make(index); });
    if (encoder != nullptr) add_embeddings(samples, *encoder);
    for_each_good([&](std::size_t index, Sample& sample) {
      write_sample(files.path_of(index, ending), sample);
    });
    std::int64_t residues = 0;
    for (const Sample& sample : samples) residues += sample.length();
    if (job.progress) job.progress(static_cast<int>(samples.size()), residues);
  }
  files.finish();
  std::erase(failures, "");
  return failures;
}

}  // namespace seamoon
