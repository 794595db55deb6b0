#include "seamoon/data/name_list.h"

#include <array>
#include <unordered_set>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

bool is_number(const std::string& cell) { return parse_number<double>(cell).has_value(); }

// A header has several columns and no number, and has a usual first title or stands above numbers.
bool starts_with_header(const std::vector<TableRow>& rows) {
  constexpr std::array<std::string_view, 9> kTitles{
      "collection", "name", "name_file", "names", "prot", "protein", "id", "sample", "prefix"};
  const std::vector<std::string>& first = rows.front().cells;
  if (first.size() < 2 || std::ranges::any_of(first, is_number)) return false;
  return std::ranges::count(kTitles, lower_case(first.front())) > 0 ||
         (rows.size() > 1 && std::ranges::any_of(rows[1].cells, is_number));
}

std::vector<std::string> names_in(std::vector<TableRow> rows) {
  if (!rows.empty() && starts_with_header(rows)) {
    rows.erase(rows.begin());
  } else if (rows.size() == 1 && rows.front().cells.size() > 1) {
    fail("line {} has several values; put each name on a line of its own", rows.front().line);
  }
  require(!rows.empty(), "it lists no names");
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const TableRow& row : rows) {
    const std::string& name = row.cells.front();
    require(!name.empty(), "line {} has no name in its first column", row.line);
    if (seen.insert(name).second) names.push_back(name);
  }
  return names;
}

}  // namespace

std::vector<std::string> read_name_list(const Path& path) {
  const std::string text = read_text(path);
  return about(path.string(), [&] { return names_in(parse_table(text)); });
}

}  // namespace seamoon
