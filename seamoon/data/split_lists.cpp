#include "seamoon/data/split_lists.h"

#include <set>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "seamoon/data/ledger.h"

namespace seamoon {
namespace {

std::string text_if_any(const Path& path) { return exists(path) ? read_text(path) : ""; }

// How many proteins of `groups` the list names.
std::ptrdiff_t listed_in(const std::string& list, const std::vector<ReferenceGroup>& groups) {
  const std::vector<std::string_view> lines = lines_of(list);
  const std::set<std::string_view> listed(lines.begin(), lines.end());
  return std::ranges::count_if(groups, [&](const ReferenceGroup& group) {
    return std::ranges::any_of(
        group, [&](const auto& name) { return listed.contains(quoted_cell(name)); });
  });
}

}  // namespace

std::ptrdiff_t write_split(const Path& folder,
                           const std::array<std::vector<ReferenceGroup>, 3>& sets) {
  const std::string trained_on = text_if_any(folder / "train.txt");
  make_directories(folder);
  std::vector<Ledger::File> files;  // written together: parts of two splits would overlap
  std::string all;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    std::string every, firsts;
    for (const ReferenceGroup& group : sets[set]) {
      firsts += quoted_cell(group[0]) + '\n';
      for (const std::string& collection : group) every += quoted_cell(collection) + '\n';
    }
    const std::string name = kSetNames[set];
    files.push_back({folder / (name + ".txt"), every});
    files.push_back({folder / (name + "_1ref.txt"), firsts});
    all += every;
  }
  files.push_back({folder / "all.txt", all});
  const Ledger ledger(folder, "split");
  ledger.write(files);
  ledger.close();
  return listed_in(trained_on, sets[1]) + listed_in(trained_on, sets[2]);
}

}  // namespace seamoon
