#include "seamoon/collect/collect.h"

#include <fmt/ranges.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/collect/chain_store.h"
#include "seamoon/collect/ensemble.h"
#include "seamoon/collect/superposition.h"
#include "seamoon/data/collection.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/data/ledger.h"
#include "seamoon/evaluate/scores.h"
#include "seamoon/train/folder_lock.h"

namespace seamoon {
namespace {

constexpr const char* kStatsHeader =
    "name_file,nb_members,ref_len,rmsd_max,ref_%var_1st,ref_col_1st,name_ref,aln_len,rmsd_mean,"
    "rmsd_std,ref_rmsd_max,ref_rmsd_mean,ref_rmsd_std\n";
constexpr const char* kMembersHeader = "name,file,chain,residues,cluster,left_out\n";
constexpr const char* kBinaries = "bin_dance";
constexpr const char* kAlignments = "aln_dance";
// What a stopped run continues from. It lies with the results, since it grows as large as they do.
constexpr const char* kWork = ".collecting";
constexpr const char* kScratch = "scratch";  // within it

// The collections' names are known only at the end, which may be hours away.
void require_free(const Ledger& ledger, const Path& folder) {
  for (const char* table : {"stats.csv", "members.csv"}) ledger.require_free(folder / table);
  for (const char* part : {kBinaries, kAlignments}) {
    if (!exists(folder / part)) continue;
    for (const Path& file : files_in(folder / part)) ledger.require_free(file);
  }
}

// For one call of an aligner, and removed with its content at the end of the scope.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Path& work) {
    const Path parent = work / kScratch;
    std::string name = parent / "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      fail("{}: cannot write: {}", parent.string(), std::generic_category().message(errno));
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

Collection to_collection(const std::vector<Member>& members) {
  const auto count = std::ssize(members), columns = std::ssize(members[0].row);
  Collection collection{members[0].name, members[0].row,
                        Tensor::empty({count, columns, 3}, DType::f64),
                        Tensor::empty({count, columns}, DType::u8)};
  auto* coordinates = collection.coordinates.data<double>();
  auto* resolved = collection.resolved.data<std::uint8_t>();
  for (const Member& member : members) {
    coordinates = std::ranges::copy(flat(member.positions), coordinates).out;
    for (const char letter : member.row) *resolved++ = letter != kGap;
  }
  return collection;
}

class Run {
 public:
  Run(const CollectJob& job, const std::vector<Path>& files, const ChainStore& chains,
      Journal& journal, const Path& work)
      : job_(job),
        files_(files),
        chains_(chains),
        journal_(journal),
        work_(work),
        fates_(chains.records().size()) {}

  CollectSummary run(const Ledger& ledger) {
    std::vector<std::vector<int>> clusters = find_clusters();
    // The largest first, so that no thread is left with one at the end.
    std::ranges::sort(clusters, std::greater{}, std::ranges::size);
    std::size_t total = 0;
    for (const std::vector<int>& cluster : clusters) total += cluster.size();
    if (job_.on_stage) job_.on_stage(CollectStage::building, total);
    kernels::cpu::parallel_for(job_.threads, std::ssize(clusters), [&](std::int64_t c, int) {
      const std::vector<int>& cluster = clusters[c];
      bool is_kept = false;
      try {
        is_kept = build_unless_kept(cluster);
      } catch (const Error& error) {
        for (const int chain : cluster) fates_[chain].reason = "its cluster failed";
        const std::scoped_lock lock(mutex_);
        failures_[cluster[0]] =
            fmt::format("the cluster of {}: {}", name_of(cluster[0]), error.what());
      }
      const std::scoped_lock lock(mutex_);
      kept_clusters_ += is_kept;
      if (job_.on_progress) job_.on_progress(cluster.size(), is_kept);
    });
    return finish(ledger);
  }

 private:
  // What became of a chain. Only its cluster's thread writes to it.
  struct Fate {
    int first_member = -1;  // of its cluster
    std::string reason;     // why it is in no collection
  };

  struct Built {
    Path folder;
    std::vector<std::string> rows;  // of `stats.csv`
  };

  [[nodiscard]] const std::string& name_of(int chain) const {
    return chains_.records()[chain].name;
  }

  // Of two chains or more, as places in `usable`.
  std::vector<std::vector<int>> clusters_of(const std::vector<int>& usable) {
    const auto count = static_cast<int>(usable.size());
    const auto letters_of = [&](int i) { return chains_.letters_of(chains_.records()[usable[i]]); };
    std::string source = fmt::format("clusters {} {} ", job_.limits.identity, job_.limits.coverage);
    for (int i = 0; i < count; ++i) source += fingerprint(letters_of(i));
    std::vector<std::vector<int>> clusters;
    if (const auto kept = journal_.find(source)) {
      const std::string piece = journal_.read(*kept);
      for (const std::string_view line : lines_of(piece)) {
        std::istringstream numbers{std::string(line)};
        clusters.emplace_back(std::istream_iterator<int>(numbers), std::istream_iterator<int>());
      }
      return clusters;
    }
    clusters = cluster_sequences(count, letters_of, job_.limits, ScratchFolder(work_).path(),
                                 job_.threads);
    std::erase_if(clusters, [](const std::vector<int>& cluster) { return cluster.size() < 2; });
    std::string piece;
    for (const std::vector<int>& cluster : clusters)
      piece += fmt::format("{}\n", fmt::join(cluster, " "));
    journal_.add(source, piece);
    return clusters;
  }

  std::vector<std::vector<int>> find_clusters() {
    std::vector<int> usable;
    for (int chain = 0; chain < std::ssize(fates_); ++chain) {
      const bool too_short = chains_.records()[chain].residues < kLeastSharedResidues;
      fates_[chain].reason = too_short ? "too short" : "no similar chain";
      if (!too_short) usable.push_back(chain);
    }
    if (usable.size() < 2) return {};
    if (job_.on_stage) job_.on_stage(CollectStage::clustering, usable.size());
    auto clusters = clusters_of(usable);
    for (std::vector<int>& cluster : clusters) {
      for (int& chain : cluster) chain = usable[chain];
      for (const int chain : cluster) fates_[chain] = {cluster[0], ""};
    }
    return clusters;
  }

  [[nodiscard]] std::vector<Member> aligned_members(const std::vector<int>& cluster) const {
    std::vector<std::string> sequences;
    sequences.reserve(cluster.size());
    for (const int chain : cluster)
      sequences.push_back(chains_.letters_of(chains_.records()[chain]));
    const std::vector<std::string> rows = align_sequences(sequences, ScratchFolder(work_).path());
    std::vector<Member> members;
    for (std::size_t m = 0; m < cluster.size(); ++m) {
      const VectorField positions = chains_.positions_of(chains_.records()[cluster[m]]);
      Member member{name_of(cluster[m]), rows[m], VectorField(rows[m].size(), Vector3{})};
      for (std::size_t column = 0, next = 0; column < member.row.size(); ++column) {
        if (member.row[column] >= 'A' && member.row[column] <= 'Z') {
          member.positions[column] = positions.at(next++);
        } else {
          member.row[column] = kGap;
        }
      }
      members.push_back(std::move(member));
    }
    return members;
  }

  // Its files wait in a folder named after all that they are made from. Returns whether a stopped
  // run had made them.
  bool build_unless_kept(const std::vector<int>& cluster) {
    std::string made_from = std::to_string(job_.references);
    for (const int chain : cluster) {
      const ChainStore::Record& record = chains_.records()[chain];
      made_from += fmt::format(" {} {}", record.name, chains_.fingerprint_of(record));
    }
    const Path folder = work_ / fingerprint(made_from);
    // A run that was stopped while its results entered the folder has left only some files.
    const auto source = [&] {
      std::string stamp = made_from;
      for (const Path& file : files_in(folder)) stamp += fmt::format(" {}", file_size(file));
      return stamp;
    };
    make_directories(folder);
    const auto kept = journal_.find(source());
    // The lines are each chain's reason, and then the rows of `stats.csv`.
    std::string piece;
    if (kept) {
      piece = journal_.read(*kept);
    } else {
      const std::string rows = build(cluster, folder);
      for (const int chain : cluster) piece += fates_[chain].reason + '\n';
      piece += rows;
      journal_.add(source(), piece);
    }
    const std::vector<std::string_view> lines = lines_of(piece);
    auto line = lines.begin();
    for (const int chain : cluster) fates_[chain].reason = *line++;
    const std::scoped_lock lock(mutex_);
    if (line != lines.end()) built_[cluster[0]] = {folder, {line, lines.end()}};
    return kept.has_value();
  }

  // Returns its rows of `stats.csv`.
  std::string build(const std::vector<int>& cluster, const Path& folder) {
    const Ensemble ensemble = make_ensemble(aligned_members(cluster));
    const auto fate_of = [&](const std::string& name) -> Fate& {
      return fates_[*std::ranges::lower_bound(cluster, name, {},
                                              [&](int c) { return name_of(c); })];
    };
    for (const auto& [name, reason] : ensemble.removals) fate_of(name).reason = reason;
    if (ensemble.members.size() < 2) {
      fate_of(ensemble.members[0].name).reason = "no other conformation";
      return "";
    }
    std::string rows;
    for (const Reference& reference : choose_references(ensemble.members, job_.references)) {
      rows += write(name_of(cluster[0]), ensemble, reference, folder);
    }
    return rows;
  }

  // Writes one collection's files, and returns its row of `stats.csv`.
  [[nodiscard]] static std::string write(const std::string& first_member, const Ensemble& ensemble,
                                         const Reference& reference, const Path& folder) {
    const std::vector<Member> members = superposed_on(ensemble.members, reference.member);
    const Collection collection = to_collection(members);
    const Sample truth = ground_truth(collection, 0);
    const std::string name = first_member + '_' + collection.reference_name;
    std::string alignment;
    for (const Member& member : members)
      alignment += fmt::format(">{}\n{}\n", member.name, member.row);
    write_collection(collection, alignment, name, folder, folder);
    const std::string& row = collection.reference_row;
    return fmt::format("{},{},{},{:.3f},{:.4f},{:.4f},{},{},{:.3f},{:.3f},{:.3f},{:.3f},{:.3f}\n",
                       name, members.size(), std::ssize(row) - std::ranges::count(row, kGap),
                       ensemble.rmsd.largest(), std::pow(truth.eigenvalues.data<double>()[0], 2),
                       collectivity(ground_truth(truth, 1).motions[0]), collection.reference_name,
                       row.size(), ensemble.rmsd.mean(), ensemble.rmsd.deviation(),
                       reference.rmsd.largest(), reference.rmsd.mean(), reference.rmsd.deviation());
  }

  [[nodiscard]] CollectSummary finish(const Ledger& ledger) const {
    CollectSummary summary{
        .chains = fates_.size(), .proteins = built_.size(), .kept_clusters = kept_clusters_};
    std::string members = kMembersHeader, stats = kStatsHeader;
    for (std::size_t chain = 0; chain < fates_.size(); ++chain) {
      const ChainStore::Record& record = chains_.records()[chain];
      const auto& [first_member, reason] = fates_[chain];
      members.append(fmt::format("{},{},{},{},{},{}\n", record.name,
                                 csv_text(files_[record.file].string()), csv_text(record.chain),
                                 record.residues, first_member < 0 ? "" : name_of(first_member),
                                 reason));
      summary.members += reason.empty();
    }
    for (const auto& [first_member, built] : built_) {
      for (const std::string& row : built.rows) stats.append(row) += '\n';
      summary.collections += built.rows.size();
    }
    for (const auto& [first_member, message] : failures_) summary.failures.push_back(message);
    const bool has_earlier = exists(job_.folder / "stats.csv") && exists(job_.folder / kAlignments);
    if (built_.empty() && has_earlier) return summary;
    if (!built_.empty()) {
      for (const char* part : {kBinaries, kAlignments}) make_directories(job_.folder / part);
      for (const auto& [first_member, built] : built_) {
        for (const Path& file : files_in(built.folder)) {
          const char* part = file.extension() == ".bin" ? kBinaries : kAlignments;
          ledger.move_in(file, job_.folder / part / file.filename());
        }
      }
      summary.left_over = files_in(job_.folder / kAlignments).size() - summary.collections;
    }
    ledger.write(job_.folder / "members.csv", std::move(members));
    ledger.write(job_.folder / "stats.csv", std::move(stats));
    ledger.close();
    summary.wrote_tables = true;
    return summary;
  }

  const CollectJob& job_;
  const std::vector<Path>& files_;
  const ChainStore& chains_;
  Journal& journal_;
  const Path& work_;
  std::vector<Fate> fates_;
  std::mutex mutex_;  // guards what follows; the maps are by each cluster's first chain
  std::map<int, Built> built_;
  std::map<int, std::string> failures_;
  std::size_t kept_clusters_ = 0;
};

CollectSummary collect_files(const CollectJob& job, const std::vector<Path>& files,
                             const Path& work, const Ledger& ledger) {
  Journal journal(work / "journal");
  if (job.on_stage) job.on_stage(CollectStage::reading, files.size());
  std::size_t kept_files = 0;
  const ChainStore chains(files, journal, job.threads, [&](bool is_kept) {
    kept_files += is_kept;
    if (job.on_progress) job.on_progress(1, is_kept);
  });
  CollectSummary summary;
  // With nothing read, an earlier run's tables stay.
  if (!chains.records().empty()) summary = Run(job, files, chains, journal, work).run(ledger);
  summary.kept_files = kept_files;
  summary.failures.insert(summary.failures.begin(), chains.failures().begin(),
                          chains.failures().end());
  return summary;
}

}  // namespace

CollectSummary collect(const CollectJob& job) {
  const Ledger ledger(job.folder, "collect");
  require_free(ledger, job.folder);
  require_aligners();
  const auto [files, failures] = list_structure_files(job.inputs);
  const FolderLock lock(job.folder);
  const Path work = job.folder / kWork;
  const bool continues = exists(work);
  std::error_code ignored;  // a killed run's aligner may still be writing
  remove_all(work / kScratch, ignored);
  make_directories(work / kScratch);
  CollectSummary summary = collect_files(job, files, work, ledger);
  // A mistyped input must not cost a stopped run its work.
  if (summary.collections > 0 || !continues) remove_all(work, ignored);
  summary.failures.insert(summary.failures.begin(), failures.begin(), failures.end());
  return summary;
}

}  // namespace seamoon
