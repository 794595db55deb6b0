#include "engine/io/titled_table.h"

#include <fmt/ranges.h>

#include <cmath>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

// "1,234" and "1.234" are a thousand and more to some people, and little over one to others.
bool may_group_thousands(std::string_view text) {
  if (text.size() < 5 || text.size() > 7 || text[0] == '0') return false;
  return text.find_first_of(".,") == text.size() - 4 &&
         text.find_first_not_of("0123456789.,") == std::string_view::npos;
}

// That of the first number that leaves no doubt.
char decimal_mark_of(const std::vector<TableRow>& rows) {
  for (const TableRow& row : rows) {
    for (const std::string& cell : row.cells) {
      const std::size_t mark = cell.find_first_not_of("0123456789");
      if (mark > 0 && mark != std::string::npos && (cell[mark] == '.' || cell[mark] == ',') &&
          mark == cell.find_last_of(".,") && !may_group_thousands(cell)) {
        return cell[mark];
      }
    }
  }
  return '.';
}

}  // namespace

TitledTable::TitledTable(const Path& path, const std::vector<std::string>& titles) : path_(path) {
  const std::string text = read_text(path);
  about(path.string(), [&] {
    // A title above the header may hold any of the separators, so each is tried alone.
    for (const char separator : {',', ';', '\t', '|'}) {
      rows_ = parse_table(text, {&separator, 1}, HashLines::some_are_rows);
      if (take_header(titles)) return;
    }
    require(!rows_.empty(), "it is empty");
    fail("no header with the columns {}, between commas, semicolons or tabs; line {} is '{}'",
         fmt::join(titles, ", "), rows_[0].line, excerpt(rows_[0].cells[0]));
  });
  decimal_mark_ = decimal_mark_of(rows_);
}

bool TitledTable::take_header(const std::vector<std::string>& wanted) {
  for (std::size_t row = 0; row < rows_.size() && row <= kRowsAboveHeader; ++row) {
    header_ = rows_[row].cells;
    titles_.clear();
    for (const std::string& title : header_) {
      std::ranges::replace(titles_.emplace_back(lower_case(title)), ' ', '_');
    }
    if (wanted.size() > 1 && !has(wanted[0])) {
      const auto next = std::span(rows_).subspan(row + 1);
      const bool is_short =
          std::ranges::any_of(next.first(std::min(next.size(), kRowsAboveHeader)),
                              [&](const TableRow& r) { return r.cells.size() > titles_.size(); });
      if (is_short && !titles_[0].empty()) titles_.emplace(titles_.begin());
      if (titles_[0].empty()) titles_[0] = wanted[0];
    }
    if (!std::ranges::all_of(wanted, [&](const std::string& title) { return has(title); }))
      continue;
    for (const std::string& title : wanted) {
      require(std::ranges::count(titles_, title) == 1, "line {}: several columns are titled {}",
              rows_[row].line, title);
    }
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(row) + 1);
    require(!rows_.empty(), "it has no rows under its header");
    return true;
  }
  return false;
}

std::optional<std::size_t> TitledTable::column(std::string_view title) const {
  const auto found = std::ranges::find(titles_, title);
  if (found == titles_.end()) return std::nullopt;
  return found - titles_.begin();
}

void TitledTable::for_each(std::vector<std::string>& failures,
                           const std::function<void(const Row&)>& read) const {
  for (const TableRow& row : rows_) {
    if (row.cells == header_) continue;  // where two files were joined
    if (row.has_hash && row.cells.size() != titles_.size()) continue;
    try {
      require(!row.has_hash,
              "it starts with '#'; put the name in quotes to keep the row, or a space after the "
              "'#' to leave it out");
      require(row.cells.size() <= titles_.size(), "it has {} values under {} titles",
              row.cells.size(), titles_.size());
      read({*this, row});
    } catch (const Error& error) {
      failures.push_back(fmt::format("{}: line {}: {}", path_.string(), row.line, error.what()));
    }
  }
}

std::string_view TitledTable::Row::cell(std::string_view title) const {
  const std::optional<std::size_t> column = table_.column(title);
  return column && *column < row_.cells.size() ? row_.cells[*column] : std::string_view();
}

bool TitledTable::Row::has(std::string_view title) const {
  const std::string_view value = cell(title);
  return !value.empty() && value != "NA";
}

std::string_view TitledTable::Row::text(std::string_view title) const {
  const std::string_view value = cell(title);
  require(!value.empty(), "{} is missing", title);
  return unguarded(value);
}

double TitledTable::Row::number(std::string_view title) const {
  const std::string_view written = text(title);
  const std::optional<double> plain = parse_number<double>(written);
  if (plain && std::isfinite(*plain) &&
      (table_.decimal_mark_ == '.' || !may_group_thousands(written)))
    return *plain;
  const bool percent = written.ends_with('%');
  std::string digits(trimmed(written.substr(0, written.size() - (percent ? 1 : 0))));
  if (may_group_thousands(digits) && digits.find(table_.decimal_mark_) == std::string::npos) {
    fail("{} '{}' is ambiguous; write it without a mark between thousands", title, written);
  }
  std::ranges::replace(digits, ',', '.');
  const std::optional<double> value = parse_number<double>(digits);
  if (!value || !std::isfinite(*value)) fail("{} '{}' is not a number", title, excerpt(written));
  return percent ? *value / 100 : *value;
}

double TitledTable::Row::share(std::string_view title) const {
  constexpr double kRounding = 1e-5;  // of sums in fp32
  const double value = number(title);
  if (value < -kRounding || value > 1 + kRounding) {
    fail("{} '{}' is not between 0 and 1", title, excerpt(text(title)));
  }
  return std::clamp(value, 0.0, 1.0);
}

int TitledTable::Row::whole(std::string_view title, int lowest, int highest) const {
  const std::optional<int> plain = parse_number<int>(text(title));
  if (plain && *plain >= lowest && *plain <= highest) return *plain;
  if (may_group_thousands(text(title))) {
    fail("{} '{}' is ambiguous; write it with digits alone", title, text(title));
  }
  const double value = number(title);
  if (value != std::floor(value) || value < lowest || value > highest) {
    fail("{} '{}' is not a whole number from {} to {}", title, excerpt(text(title)), lowest,
         highest);
  }
  return static_cast<int>(value);
}

}  // namespace seamoon
