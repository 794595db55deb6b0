#include "seamoon/proteins/thin_mmcif.h"

#include <algorithm>

namespace seamoon {
namespace {

int words_in(std::string_view line) {
  const auto is_space = [](unsigned char c) { return c <= ' '; };
  int words = !line.empty() && !is_space(line[0]);
  for (std::size_t i = 1; i < line.size(); ++i) words += is_space(line[i - 1]) > is_space(line[i]);
  return words;
}

}  // namespace

std::string thin_mmcif(std::string_view text) {
  std::string kept;
  bool in_free_text = false, in_table = false, has_positions = false;
  int columns = 0, rows = 0;
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  while (!text.empty()) {
    const std::string_view line =
        text.substr(0, std::min(text.find(line_end), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    bool needed = true;
    if (line.starts_with(';') || in_free_text) {
      in_free_text = in_free_text != line.starts_with(';');
      in_table = false;
    } else if (line.starts_with("loop_")) {
      in_table = words_in(line) == 1;
      columns = rows = 0;
    } else if (in_table && line.starts_with('_')) {
      has_positions = line.starts_with("_atom_site.");
      in_table = rows == 0 && words_in(line) == 1 &&
                 (has_positions || line.starts_with("_atom_site_anisotrop."));
      ++columns;
    } else if (in_table) {
      in_table = words_in(line) == columns && line.find('#') == std::string_view::npos;
      needed =
          !in_table || ++rows == 1 || (has_positions && line.find("CA") != std::string_view::npos);
    }
    kept += needed ? line : "\n";
    if (kept.ends_with('\r')) kept.back() = '\n';  // gemmi ends no line there
  }
  return kept;
}

}  // namespace seamoon
