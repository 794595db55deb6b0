#include "seamoon/collect/collect.h"

#include <memory>

#include "tools/command.h"
#include "tools/progress.h"

namespace seamoon::tools {
namespace {

struct Flags {
  std::vector<std::string> inputs;
  std::string output;
  int references = 1;
  ClusterLimits limits;
};

ExitStatus run(const Flags& flags, const Common& common) {
  CollectJob job{{flags.inputs.begin(), flags.inputs.end()},
                 flags.output,
                 flags.references,
                 flags.limits,
                 common.threads};
  std::unique_ptr<Progress> progress;
  job.on_stage = [&](CollectStage stage, std::size_t total) {
    constexpr const char* kVerbs[] = {"reading", "clustering", "aligning and superposing"};
    const char* counted = stage == CollectStage::reading ? "files" : "chains";
    progress = std::make_unique<Progress>(common.quiet, static_cast<double>(total), 0, counted);
    common.say(fmt::format("{} {} {}", kVerbs[static_cast<int>(stage)], total, counted));
  };
  job.on_progress = [&](std::size_t count, bool is_kept) {
    const auto amount = static_cast<double>(count);
    is_kept ? progress->skip(amount) : progress->advance(amount, static_cast<std::int64_t>(count));
  };
  CollectSummary summary = collect(job);
  progress.reset();
  if (summary.kept_files + summary.kept_clusters > 0) {
    common.say(fmt::format("{} files and {} clusters kept from a stopped run", summary.kept_files,
                           summary.kept_clusters));
  }
  if (summary.collections > 0) {
    common.say(fmt::format("{} collections of {} proteins, from {} of {} chains, are in {}",
                           summary.collections, summary.proteins, summary.members, summary.chains,
                           flags.output));
    if (summary.left_over > 0) {
      common.say(fmt::format("{} more there are from an earlier run, and not in stats.csv",
                             summary.left_over));
    }
  } else if (summary.chains > 0 && !summary.wrote_tables) {
    summary.failures.push_back(fmt::format(
        "no collection: it takes two conformations of one protein; the earlier run in {} is kept",
        flags.output));
  } else if (summary.chains > 0) {
    summary.failures.push_back(fmt::format(
        "no collection: it takes two conformations of one protein, and {} says why each chain was "
        "left out",
        (job.folder / "members.csv").string()));
  }
  return report_failures(summary.failures);
}

Action collect_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  command.add_option("structures", flags->inputs, "PDB or mmCIF files, folders or lists")
      ->required();
  command.add_option("-o,--output-path", flags->output, "For bin_dance, aln_dance and stats.csv")
      ->required();
  command.add_option("-n,--references", flags->references, "Collections of each protein, at most")
      ->check(CLI::Range(1, 5));
  command.add_option("--identity", flags->limits.identity, "Of the sequences in a cluster")
      ->check(CLI::Range(0.0, 1.0));
  command.add_option("--coverage", flags->limits.coverage, "Of each by the other")
      ->check(CLI::Range(0.0, 1.0));
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::data, "collect", "Group and superpose the conformations of each protein",
                    "structures/ -o collections --references 5", collect_command}};

}  // namespace
}  // namespace seamoon::tools
