#include "engine/io/table.h"

#include <utility>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

bool ends_line(char c) { return c == '\r' || c == '\n'; }

class Parser {
 public:
  Parser(std::string_view text, std::string_view separators)
      : rest_(text), separators_(separators) {}

  std::vector<TableRow> rows(HashLines hash_lines) {
    std::vector<TableRow> rows;
    while (!rest_.empty()) {
      TableRow row{line_, {}};
      if (rest_.starts_with('#')) {
        const std::string_view line = take_until(ends_line);
        if (hash_lines == HashLines::some_are_rows) row = {line_, cells_unless_comment(line), true};
      } else {
        row.cells = cells();
      }
      if (!row.cells.empty()) rows.push_back(std::move(row));
      skip('\r');
      skip('\n');
      ++line_;
    }
    return rows;
  }

 private:
  bool skip(char character) {
    const bool found = rest_.starts_with(character);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  // Not find_first_of(), which calls memchr() for every character.
  template <class Stop>
  std::string_view take_until(Stop is_stop) {
    const std::size_t count = std::ranges::find_if(rest_, is_stop) - rest_.begin();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string quoted_text() {
    std::string text;
    while (true) {
      text += take_until([](char c) { return c == '"'; });
      require(skip('"'), "line {}: a quote is never closed", line_);
      if (!skip('"')) break;
      text += '"';
    }
    line_ += static_cast<int>(std::ranges::count(text, '\n'));
    return text;
  }

  [[nodiscard]] bool separates(char c) const {
    return std::ranges::any_of(separators_, [c](char separator) { return separator == c; });
  }

  std::string cell() {
    const auto ends_cell = [&](char c) { return ends_line(c) || separates(c); };
    take_until([](char c) { return c != ' '; });
    if (!skip('"')) return std::string(trimmed(take_until(ends_cell)));
    std::string text = quoted_text();
    return std::string(trimmed(text += take_until(ends_cell)));
  }

  std::vector<std::string> cells() {
    std::vector<std::string> cells;
    cells.reserve(last_width_);
    cells.push_back(cell());
    while (!rest_.empty() && separates(rest_.front())) {
      separators_ = rest_.substr(0, 1);
      rest_.remove_prefix(1);
      cells.push_back(cell());
    }
    last_width_ = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

  [[nodiscard]] std::vector<std::string> cells_unless_comment(std::string_view line) const {
    if (line.starts_with("# ") || line.starts_with("##")) return {};
    try {
      std::vector<std::string> found = Parser(line, separators_).cells();
      if (found.size() < 2) found.clear();
      return found;
    } catch (const Error&) {
      return {};  // only a comment may leave a quote open
    }
  }

  std::string_view rest_;
  std::string_view separators_;  // the candidates, until one has occurred
  int line_ = 1;
  std::size_t last_width_ = 1;  // a guess at the next row's cells
};

}  // namespace

std::vector<TableRow> parse_table(std::string_view text, std::string_view separators,
                                  HashLines hash_lines) {
  return Parser(text, separators).rows(hash_lines);
}

std::string quoted_cell(std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '"' || c == '\t' || c == '#' || ends_line(c);
  };
  if (std::ranges::none_of(text, is_special)) return std::string(text);
  std::string cell = "\"";
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return cell + '"';
}

std::string csv_text(std::string_view text) {
  const bool is_formula = text.substr(0, 1).find_first_of("=+-@\t\r") == 0;
  return is_formula ? quoted_cell('\'' + std::string(text)) : quoted_cell(text);
}

std::string_view unguarded(std::string_view cell) {
  const bool guarded = cell.starts_with('\'') && cell.substr(1, 1).find_first_of("=+-@") == 0;
  return cell.substr(guarded ? 1 : 0);
}

}  // namespace seamoon
