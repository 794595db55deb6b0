// Tables as text: CSV, with commas, semicolons or tabs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seamoon {

// At most: a spreadsheet's title, date or `sep=;`.
inline constexpr std::size_t kRowsAboveHeader = 5;

struct TableRow {
  int line = 0;                    // from 1
  std::vector<std::string> cells;  // trimmed; the last is not empty
};

// The separator is the first of `separators` to occur outside quotes. Blank rows and lines that
// start with `#` are left out.
std::vector<TableRow> parse_table(std::string_view text, std::string_view separators = ",;\t");

// A cell of a comma-separated file that a spreadsheet shows as text, and never runs as a formula.
std::string csv_text(std::string_view text);

}  // namespace seamoon
