#include "seamoon/ember3d/results/fold_all.h"

#include <future>

#include "seamoon/data/sharing.h"

namespace seamoon::ember3d {
namespace {

constexpr const char* kReceipts = ".folded";

}  // namespace

Summary fold_all(const Job& job, const Source& source, const std::vector<Protein>& proteins,
                 const std::vector<std::string>& stems) {
  std::vector<std::int64_t> costs = agreed_lengths(
      stems, [&](std::size_t index) { return std::ssize(proteins[index].sequence); }, job.ranks);
  std::ranges::transform(costs, costs.begin(), cost_of);
  Summary summary{.failures = std::vector<std::string>(proteins.size())};
  const auto noting_failure = [&](std::size_t index, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      summary.failures[index] = subject_of(proteins[index]) + ": " + error.what();
    }
  };
  const Ledger ledger(job.folder, "fold", source.origin);
  std::future<void> writing;  // of one protein's files, while the next is folded
  const std::vector<std::size_t> share = share_out(costs, job.ranks.count())[job.ranks.rank()];
  for (const std::size_t index : share) {
    const Protein& protein = proteins[index];
    int computed = 0;
    job.started(index);
    noting_failure(index, [&] {
      const FoldFiles files(job.outputs, protein.sequence, protein.name, stems[index], "output_2d");
      Receipt receipt(job.folder / kReceipts / stems[index], job.folder,
                      fmt::format("{}\n{}\n{}", source.origin, protein.name, protein.sequence),
                      ledger);
      if (files.are_held_by(receipt)) {
        ++summary.reused;
        return;
      }
      receipt.require_free(files.names());
      const Folded folded = source.fold(protein.sequence, job.outputs.request());
      computed = static_cast<int>(protein.sequence.size());
      if (writing.valid()) writing.get();
      writing = std::async(std::launch::async, [=, &noting_failure]() mutable {
        noting_failure(index, [&] {
          files.complete(receipt, folded);
          receipt.commit();
        });
      });
    });
    job.progress(costs[index], computed);
  }
  if (writing.valid()) writing.get();
  pool(summary.failures, job.ranks);
  summary.reused = summed(summary.reused, job.ranks);
  summary.remark = ledger.close(job.ranks);
  return summary;
}

}  // namespace seamoon::ember3d
