#include "seamoon/predict/backbones.h"

#include "seamoon/ember3d/results/fold_all.h"

namespace seamoon {

std::vector<Protein> without_structure(const std::vector<Protein>& proteins) {
  std::vector<Protein> sequences;
  std::ranges::copy_if(proteins, std::back_inserter(sequences),
                       [](const Protein& protein) { return !protein.structure; });
  return sequences;
}

std::vector<std::string> add_backbones(std::vector<Protein>& proteins, ember3d::Job job,
                                       const ember3d::Source& source) {
  std::vector<std::string> stems, failures;
  std::vector<Protein*> lacking;
  for (std::size_t index = 0;
       const std::string& stem : ember3d::prepare_folder(job.folder, proteins, job.ranks)) {
    if (Protein& protein = proteins[index++]; !protein.structure) {
      lacking.push_back(&protein);
      stems.push_back(stem);
    }
  }
  job.outputs = {.image = false};
  const ember3d::Summary summary = fold_all(job, source, without_structure(proteins), stems);
  for (std::size_t n = 0; n < lacking.size(); ++n) {
    std::string failure = summary.failures[n];
    if (failure.empty()) {
      const Path file = job.folder / ember3d::pdb_name(stems[n]);
      const ProteinRecords read = read_proteins({file});
      if (read.proteins.size() == 1 && read.proteins[0].sequence == lacking[n]->sequence) {
        lacking[n]->structure = read.proteins[0].structure;
        continue;
      }
      failure = read.failures.empty() ? file.string() + ": it is not the chain that was folded"
                                      : read.failures.front();
    }
    failures.push_back(failure + "; so its motions have no structure");
  }
  return failures;
}

}  // namespace seamoon
