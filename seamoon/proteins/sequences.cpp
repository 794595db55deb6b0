// Sequences as people keep them: in FASTA files and in spreadsheets.

#include <span>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "kernels/error.h"
#include "seamoon/proteins/formats.h"

namespace seamoon {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Text from web pages and word processors has no-break spaces, which look like any other, and files
// that were joined have byte-order marks within.
std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  for (const std::string_view unseen : {"\xC2\xA0", "\xEF\xBB\xBF"}) {
    for (std::size_t at = 0; (at = plain.find(unseen, at)) != plain.npos;) {
      plain.replace(at, unseen.size(), unseen.size(), ' ');
    }
  }
  return plain;
}

// Without a branch, so that it is vectorised.
bool is_all_capitals(std::string_view text) {
  unsigned char highest = 0;
  for (const char c : text) highest = std::max(highest, static_cast<unsigned char>(c - 'A'));
  return highest <= 'Z' - 'A';
}

// Adds a text's residues and stops, in capitals. Gaps, spaces and position numbers are dropped.
void append_letters(std::string& letters, std::string_view text) {
  if (is_all_capitals(text)) {
    letters += text;
    return;
  }
  while (!(text = trimmed(text)).empty()) {
    const std::string_view word{text.begin(), std::ranges::find_if(text, is_space)};
    text.remove_prefix(word.size());
    if (parse_number<unsigned>(word)) continue;
    for (const char& c : word) {
      const char capital = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
      if ((capital >= 'A' && capital <= 'Z') || c == '*') {
        letters += capital;
      } else if (c != '-' && c != '.') {
        fail("after {} residues, '{}' does not start with an amino acid's letter", letters.size(),
             excerpt(word.substr(&c - word.data())));
      }
    }
  }
}

// Valid as a protein too, but no protein this long has just these letters.
bool is_nucleic_acid(std::string_view letters) {
  constexpr std::size_t kShortest = 30;
  const auto has = [&](const char* any) { return letters.find_first_of(any) != letters.npos; };
  return letters.size() >= kShortest && letters.find_first_not_of("ACGTUN") == letters.npos &&
         has("A") && has("C") && has("G") && has("TU");
}

std::string sequence_in(std::span<const std::string_view> lines) {
  std::string letters;
  for (const std::string_view line : lines) append_letters(letters, line);
  letters.erase(letters.find_last_not_of('*') + 1);
  const std::size_t stop = letters.find('*');
  require(stop == letters.npos, "it has a stop (*) at position {}, before its end", stop + 1);
  require(!is_nucleic_acid(letters), "it is DNA or RNA; translate it first");
  return letters;
}

// Without headers, only the lines' lengths tell one wrapped sequence from one sequence a line.
void require_wrapped(std::span<const std::string_view> lines) {
  std::vector<std::size_t> widths;
  for (const std::string_view line : lines) {
    const std::size_t width =
        std::ranges::count_if(line, [](char c) { return c > '9' || c == '-' || c == '.'; });
    if (width > 0) widths.push_back(width);
  }
  if (widths.size() > 1 && widths.back() < widths.front()) widths.pop_back();
  require(std::ranges::adjacent_find(widths, std::not_equal_to{}) == widths.end(),
          "its lines differ in length, so they may be several sequences; put a line '>name' "
          "above each sequence");
}

struct SequenceTable {
  std::vector<TableRow> rows;  // below the header
  std::optional<std::size_t> name_column;
  std::size_t sequence_column = 0;
  std::size_t columns = 0;  // that have a title
};

// The column with the earliest of `titles`. Case, spaces and punctuation do not count.
std::optional<std::size_t> find_column(std::vector<std::string> cells,
                                       std::initializer_list<std::string_view> titles) {
  for (std::string& cell : cells) {
    cell = lower_case(cell);
    std::erase_if(cell, [](char c) { return c < 'a' || c > 'z'; });
  }
  for (const std::string_view title : titles) {
    const auto found = std::ranges::find(cells, title);
    if (found != cells.end()) return found - cells.begin();
  }
  return std::nullopt;
}

std::optional<SequenceTable> find_table(std::string_view text) {
  // One at a time, because a title above the header may hold another.
  for (const std::string_view separator : {",", ";", "\t"}) {
    std::vector<TableRow> rows = parse_table(text, separator, HashLines::some_are_rows);
    for (std::size_t row = 0; row < rows.size() && row <= kRowsAboveHeader; ++row) {
      const std::vector<std::string>& cells = rows[row].cells;
      const auto sequence = find_column(cells, {"sequence", "seq", "sequences", "proteinsequence",
                                                "aminoacidsequence", "aasequence", "aaseq"});
      if (!sequence || cells.size() < 2) continue;
      const auto name =
          find_column(cells, {"name", "id", "entry", "accession", "identifier", "proteinid",
                              "sequenceid", "seqid", "header", "proteinname", "protein"});
      const std::size_t columns = cells.size();
      rows.erase(rows.begin(), rows.begin() + row + 1);
      return SequenceTable{std::move(rows), name, *sequence, columns};
    }
  }
  return std::nullopt;
}

// Nearly any word reads as residues, so these two faults would pass for short proteins.
void check_sequence_cell(const TableRow& row, const SequenceTable& table) {
  constexpr std::string_view kPlaceholders[] = {"na", "nan", "none", "null", "missing", "unknown"};
  const std::string& cell = row.cells[table.sequence_column];
  require(std::ranges::count(kPlaceholders, lower_case(cell)) == 0,
          "'{}' stands in place of its sequence", cell);
  if (row.cells.size() <= table.columns) return;
  const std::string& pushed = row.cells[table.sequence_column + row.cells.size() - table.columns];
  require(pushed.size() <= cell.size() ||
              !std::ranges::all_of(pushed, [](char c) { return c >= 'A' && c <= 'Z'; }),
          "it has more cells than the header, and its sequence seems to be in a later one; put "
          "quotes around text that has the separator");
}

}  // namespace

void read_fasta(std::string_view text, RecordCollector& records) {
  const std::string plain = with_plain_spaces(text);
  std::vector<std::string_view> lines = lines_of(plain);
  std::vector<std::size_t> headers;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i] = trimmed(lines[i]);
    if (lines[i].starts_with('>')) headers.push_back(i);
    if (lines[i].starts_with(';') || lines[i].starts_with('#')) lines[i] = {};
  }
  if (headers.empty()) {
    return records.add(records.file_stem(), 0, [&](Protein& protein) {
      protein.sequence = sequence_in(lines);
      require_wrapped(lines);
    });
  }
  const auto first = std::ranges::find_if_not(lines, &std::string_view::empty);
  if (!first->starts_with('>')) {
    records.add(std::string(*first), static_cast<int>(first - lines.begin()) + 1,
                [](Protein&) { fail("this text comes before the first line '>name'"); });
  }
  headers.push_back(lines.size());
  for (std::size_t i = 0; i + 1 < headers.size(); ++i) {
    const std::string_view header = trimmed(lines[headers[i]].substr(1));
    const std::string name(header.begin(), std::ranges::find_if(header, is_space));
    records.add(name, static_cast<int>(headers[i]) + 1, [&](Protein& protein) {
      protein.header = header;
      protein.sequence =
          sequence_in(std::span(lines).first(headers[i + 1]).subspan(headers[i] + 1));
    });
  }
}

bool is_sequence_table(std::string_view text) { return find_table(text).has_value(); }

void read_sequence_table(std::string_view text, RecordCollector& records) {
  std::optional<SequenceTable> table = find_table(text);
  if (!table || !table->name_column) {
    fail("the table needs a header with the columns 'name' and 'sequence'");
  }
  const std::size_t name = *table->name_column, sequence = table->sequence_column;
  require(!table->rows.empty(), "the table has no rows below its header");
  for (TableRow& row : table->rows) {
    row.cells.resize(std::max(row.cells.size(), table->columns));
    records.add(row.cells[name], row.line, [&](Protein& protein) {
      require(row.cells[name].find_first_of("\r\n") == std::string::npos,
              "its name has a line break");
      check_sequence_cell(row, *table);
      protein.sequence = sequence_in(lines_of(with_plain_spaces(row.cells[sequence])));
    });
  }
}

}  // namespace seamoon
