#include "seamoon/data/split.h"

#include <cmath>
#include <limits>
#include <map>
#include <unordered_set>

#include "engine/io/text.h"
#include "engine/io/titled_table.h"
#include "engine/random.h"
#include "kernels/error.h"

namespace seamoon {

StatsTable read_stats(const Path& path) {
  const TitledTable table(path, {"name_file", "nb_members", "ref_len", "rmsd_max", "ref_col_1st"});
  const char* variance = table.has("ref_.var_1st") ? "ref_.var_1st" : "ref_%var_1st";  // R's form
  require(table.has(variance), "{}: the header has no column {}", path.string(), variance);
  StatsTable stats;
  std::unordered_set<std::string> names;
  table.for_each(stats.failures, [&](const TitledTable::Row& row) {
    // DANCE writes `nan` for a collection that does not move, and R saves that as `NA`.
    const auto share = [&](const char* title) {
      const std::string text = lower_case(row.text(title));
      return text == "nan" || text == "na" ? 0 : row.share(title);
    };
    constexpr int kMost = std::numeric_limits<int>::max();
    CollectionStats collection{std::string(row.text("name_file")),
                               row.whole("nb_members", 0, kMost),
                               row.whole("ref_len", 0, kMost),
                               row.number("rmsd_max"),
                               share(variance),
                               share("ref_col_1st")};
    require(collection.name.find_first_of("\r\n") == std::string::npos,
            "the name has a line break");
    require(names.insert(collection.name).second, "an earlier row has the name {}",
            excerpt(collection.name));
    stats.rows.push_back(std::move(collection));
  });
  return stats;
}

namespace {

// Empty if it fails none.
std::string failed_filter(const CollectionStats& stats, const CollectionFilters& filters) {
  constexpr double kRounding = 1e-9;
  const auto under = [](double value, double bound) { return value < bound - kRounding; };
  if (under(stats.members, filters.least_members))
    return fmt::format("under {} members", filters.least_members);
  if (under(stats.length, filters.shortest))
    return fmt::format("under {} residues", filters.shortest);
  if (stats.length > filters.longest) return fmt::format("over {} residues", filters.longest);
  if (under(stats.largest_rmsd, filters.least_rmsd)) {
    return fmt::format("no two members {} Å apart", filters.least_rmsd);
  }
  if (under(stats.variance, filters.least_variance)) {
    return fmt::format("under {} of the variance in the first motion", filters.least_variance);
  }
  if (under(stats.length * stats.collectivity, filters.least_moving_residues)) {
    return fmt::format("under {} moving residues", filters.least_moving_residues);
  }
  return "";
}

}  // namespace

Filtered filter_collections(const std::vector<CollectionStats>& rows,
                            const CollectionFilters& filters) {
  Filtered filtered;
  for (const CollectionStats& stats : rows) {
    if (const std::string reason = failed_filter(stats, filters); reason.empty()) {
      filtered.kept.push_back(stats.name);
    } else {
      ++filtered.left_out[reason];
    }
  }
  return filtered;
}

std::array<std::vector<ReferenceGroup>, 3> split_collections(const std::vector<std::string>& names,
                                                             const SplitOptions& options) {
  require(options.validation_share >= 0 && options.test_share >= 0 &&
              options.validation_share + options.test_share < 1,
          "shares of {} for validation and {} for the test leave nothing to train on",
          options.validation_share, options.test_share);
  std::map<std::string, ReferenceGroup> groups;
  for (const std::string& name : names) groups[name.substr(0, name.find('_'))].push_back(name);

  const auto total = std::ssize(groups);
  std::vector<int> set_of_group;
  for (int set = 1; const double share : {options.validation_share, options.test_share}) {
    const std::int64_t wanted = std::max<std::int64_t>(std::llround(share * total), share > 0);
    const std::int64_t spare = std::max<std::int64_t>(0, total - 1 - std::ssize(set_of_group));
    set_of_group.insert(set_of_group.end(), std::min(wanted, spare), set++);
  }
  set_of_group.resize(total, 0);
  Random(options.seed).shuffle(set_of_group);

  std::array<std::vector<ReferenceGroup>, 3> sets;
  for (auto set = set_of_group.begin(); auto& [first_member, group] : groups) {
    sets[*set++].push_back(std::move(group));
  }
  return sets;
}

}  // namespace seamoon
