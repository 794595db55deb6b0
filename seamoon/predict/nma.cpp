#include "seamoon/predict/nma.h"

#include <fmt/format.h>

#include <cmath>
#include <mutex>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/data/collection.h"
#include "seamoon/predict/result_folder.h"
#include "seamoon/view/results_page.h"
#include "seamoon/view/viewer_files.h"

namespace seamoon {
namespace {

std::string residue_name(char letter) {
  constexpr std::string_view kByLetter =
      "ALAASXCYSASPGLUPHEGLYHISILEUNKLYSLEUMETASNPYLPROGLNARGSERTHRSECVALTRPUNKTYRGLX";
  return std::string(kByLetter.substr(3 * static_cast<std::size_t>(letter - 'A'), 3));
}

// Numbered from 1, as the rows of the sample's true motions.
Chain reference_chain(const Sample& sample) {
  Chain chain{"A", {}};
  for (int i = 0; const Vector3& position : to_field(sample.reference)) {
    chain.residues.push_back({position, residue_name(sample.sequence[i]), i + 1});
    ++i;
  }
  return chain;
}

// Of squared norm L, as predictions are, and with the sign that makes the largest value positive.
VectorField as_motion(const NormalMode& mode) {
  const double largest =
      std::ranges::max(flat(mode.motion), {}, [](double x) { return std::abs(x); });
  const double scale = std::copysign(std::sqrt(mode.motion.size()), largest);
  return transformed({{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}}, mode.motion);
}

Tensor to_tensor(const std::vector<VectorField>& motions) {
  std::vector<float> values;
  for (const VectorField& motion : motions)
    values.insert(values.end(), flat(motion).begin(), flat(motion).end());
  return Tensor::from(values, {std::ssize(motions), std::ssize(motions[0]), 3});
}

constexpr const char *kCommand = "nma", *kEigenvalues = "eigenvalues.csv";

// Differs whenever the modes would, and between structures and each set of collections.
std::string source_of(const NmaJob& job, const Path& collections = {}) {
  const ElasticNetwork& network = job.network;
  std::error_code absent;
  return fmt::format("{} {} {} {} {} {}", job.modes, network.range, network.reach, network.backbone,
                     static_cast<int>(network.ends), canonical(collections, absent).string());
}

class Run {
 public:
  // Only the proteins' names are needed yet.
  Run(const NmaJob& job, const std::vector<Protein>& proteins, const std::string& source)
      : job_(job),
        proteins_(proteins),
        folder_(job.folder, proteins, kCommand, source, false),
        stiffnesses_(proteins.size()) {
    folder_.ledger().reserve_table(job.folder / kEigenvalues);
  }

  // Computes and writes one protein's motions.
  std::vector<VectorField> solve(std::size_t index) {
    const Protein& protein = proteins_[index];
    if (!protein.structure) fail("normal modes need a structure, and it has only a sequence");
    const auto modes = softest_modes(positions_of(*protein.structure), job_.modes, job_.network);
    require(std::ssize(modes) == job_.modes,
            "{} modes are wanted, and its network gives {}: it is too small, or too loosely joined",
            job_.modes, modes.size());
    std::vector<VectorField> motions;
    for (const NormalMode& mode : modes) {
      motions.push_back(as_motion(mode));
      stiffnesses_[index].push_back(mode.stiffness);
    }
    folder_.write_oriented(index, "nma", motions);
    return motions;
  }

  // Calls `work`, which is to call solve(), for each protein, and writes the files that cover all.
  NmaSummary for_each(const std::function<void(std::size_t)>& work,
                      std::vector<std::string> failures) const {
    std::vector<std::string> errors(proteins_.size());
    std::mutex mutex;
    kernels::cpu::parallel_for(job_.threads, std::ssize(proteins_), [&](std::size_t index, int) {
      const Protein& protein = proteins_[index];
      try {
        work(index);
      } catch (const Error& error) {
        errors[index] =
            fmt::format("{}{}{}: {}", protein.source.string(), protein.source.empty() ? "" : ": ",
                        excerpt(protein.name), error.what());
      }
      const std::scoped_lock lock(mutex);
      if (job_.progress) job_.progress(protein.sequence.size());
    });
    std::vector<std::size_t> done;
    std::string table = "name,mode,eigenvalue\n";
    for (std::size_t index = 0; index < errors.size(); ++index) {
      if (!errors[index].empty()) {
        failures.push_back(errors[index]);
        continue;
      }
      done.push_back(index);
      for (int k = 0; k < job_.modes; ++k) {
        table += fmt::format("{},{},{:.8g}\n", csv_text(proteins_[index].name), k,
                             stiffnesses_[index][k]);
      }
    }
    if (!done.empty()) {  // else any earlier run's page stays, as its files do
      folder_.ledger().write(job_.folder / kEigenvalues, table);
      folder_.finish(done, job_.modes, kElasticNetworkModel, failures);
    }
    return {static_cast<int>(done.size()), 0, std::move(failures), folder_.ledger().close()};
  }

 private:
  const NmaJob& job_;
  const std::vector<Protein>& proteins_;
  ResultFolder folder_;
  std::vector<std::vector<double>> stiffnesses_;
};

}  // namespace

NmaSummary nma_of_structures(const NmaJob& job, const ProteinRecords& records) {
  Run run(job, records.proteins, source_of(job));
  return run.for_each([&](std::size_t index) { run.solve(index); }, records.failures);
}

NmaSummary nma_of_collections(const NmaJob& job, const std::vector<std::string>& names,
                              const Path& binaries, const Path& alignments) {
  require(job.modes <= kStoredMotions, "a collection has {} true motions to score, not {}",
          kStoredMotions, job.modes);
  std::vector<Protein> references(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) references[i].name = names[i];
  const std::string source = source_of(job, binaries);
  Run run(job, references, source);
  const auto scores = score_writer(
      {.folder = job.folder, .names = names, .oriented = true, .source = source}, kCommand);
  const auto solve_and_score = [&](std::size_t index) {
    const Sample truth =
        ground_truth(read_collection(names[index], binaries, alignments), job.modes);
    references[index].sequence = truth.sequence;
    references[index].structure = reference_chain(truth);
    scores->add(index, truth, to_tensor(run.solve(index)));
  };
  NmaSummary summary = run.for_each(solve_and_score, {});
  if (summary.done > 0) scores->finish();
  summary.remark = scores->ledger().close();
  summary.successes = scores->successes();
  return summary;
}

}  // namespace seamoon
