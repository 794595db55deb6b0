#include "seamoon/data/split.h"

#include <algorithm>
#include <memory>
#include <ranges>

#include "seamoon/data/split_lists.h"
#include "tools/command.h"

namespace seamoon::tools {
namespace {

struct Flags {
  std::string stats, output;
  CollectionFilters filters;
  SplitOptions options;
};

ExitStatus run(const Flags& flags, const Common& common) {
  const StatsTable table = read_stats(flags.stats);
  const ExitStatus status = report_failures(table.failures);
  const auto [kept, left_out] = filter_collections(table.rows, flags.filters);
  for (const auto& [reason, count] : left_out)
    common.say(fmt::format("{} left out: {}", count, reason));
  require(!kept.empty(), "{}: none of its {} collections passes the filters", flags.stats,
          table.rows.size());

  const auto sets = split_collections(kept, flags.options);
  const Path folder = flags.output;
  const std::ptrdiff_t seen = write_split(folder, sets);
  for (std::size_t set = 0; set < sets.size(); ++set) {
    common.say(fmt::format("{}.txt: {} collections of {} proteins",
                           (folder / kSetNames[set]).string(),
                           std::ranges::distance(std::views::join(sets[set])), sets[set].size()));
  }
  if (sets[2].empty() && flags.options.test_share > 0) {
    common.say("too few proteins are left for a test set: score on val.txt, or add structures");
  }
  if (seen > 0) {
    common.say(
        fmt::format("{} proteins of val.txt and test.txt were in the earlier train.txt: do "
                    "not score a network that it trained on these lists",
                    seen));
  }
  return status;
}

Action split_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  command.add_option("stats", flags->stats, "The stats.csv of collect or of DANCE")->required();
  command.add_option("-o,--output-path", flags->output, "For train.txt, val.txt and test.txt")
      ->required();
  command.add_option("--seed", flags->options.seed, "The same seed and names give the same split");
  const auto add = [&](const char* name, auto& value, const char* help, double most) {
    command.add_option(name, value, help)->check(CLI::Range(0.0, most).description(""));
  };
  constexpr double kAny = 1e9;
  add("--validation-share", flags->options.validation_share, "Of the proteins", 1);
  add("--test-share", flags->options.test_share, "Of the proteins", 1);
  CollectionFilters& filters = flags->filters;
  add("--least-members", filters.least_members, "Conformations in a collection", kAny);
  add("--shortest", filters.shortest, "Residues of the reference", kAny);
  add("--longest", filters.longest, "Residues of the reference", kAny);
  add("--least-rmsd", filters.least_rmsd, "Between the farthest two members, in angstroms", kAny);
  add("--least-variance", filters.least_variance, "The first motion's share", 1);
  add("--least-moving", filters.least_moving_residues, "Length times its collectivity", kAny);
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::data, "split", "Filter collections as the paper does, and split them",
                    "collections/stats.csv -o lists", split_command}};

}  // namespace
}  // namespace seamoon::tools
