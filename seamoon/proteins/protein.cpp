#include "seamoon/proteins/protein.h"

#include <set>

#include "engine/io/table.h"
#include "engine/io/text.h"
#include "kernels/error.h"
#include "seamoon/proteins/formats.h"

namespace seamoon {
namespace {

class InputReader {
 public:
  // A file that is named twice, or by a list that it names, is read once.
  void read(const Path& path) {
    std::error_code unresolved;
    const Path real = canonical(path, unresolved);
    if (!seen_.insert(unresolved ? path : real).second) return;
    try {
      is_directory(path, unresolved) ? read_folder(path) : read_file(path);
    } catch (const Error& error) {
      records_.add_failure(error.what());
    }
  }

  ProteinRecords take() { return records_.take(); }

 private:
  void read_folder(const Path& folder) {
    std::vector<Path> files = files_in(folder);
    std::erase_if(files, [](const Path& file) { return reader_by_extension(file) == nullptr; });
    require(!files.empty(), "{}: the folder has no .fasta, .csv, .pdb or .cif file",
            folder.string());
    for (const Path& file : files) read(file);
  }

  void read_file(const Path& path) {
    const std::string text = read_text(path);
    about(path.string(), [&] {
      require(!trimmed(text).empty(), "the file is empty");
      FormatReader reader = reader_by_content(text);
      if (reader == nullptr) reader = reader_by_extension(path);
      if (reader == nullptr && read_as_list(path, text)) return;
      records_.begin_file(path);
      (reader != nullptr ? reader : read_fasta)(text, records_);
    });
  }

  // False if the text is no list of paths, and so can only be a sequence without a header.
  bool read_as_list(const Path& list, std::string_view text) {
    std::vector<Path> paths;
    bool names_files = false;
    std::error_code unreadable;
    for (const TableRow& row : parse_table(text, "")) {
      const Path typed = row.cells.front(), beside_list = list.parent_path() / typed;
      paths.push_back(!exists(typed, unreadable) && exists(beside_list, unreadable) ? beside_list
                                                                                    : typed);
      names_files = names_files || exists(paths.back(), unreadable) || typed.has_parent_path() ||
                    reader_by_extension(typed) != nullptr;
    }
    if (!names_files) return false;
    for (const Path& path : paths) read(path);
    return true;
  }

  RecordCollector records_;
  std::set<Path> seen_;
};

}  // namespace

ProteinRecords read_proteins(const std::vector<Path>& inputs) {
  InputReader reader;
  for (const Path& input : inputs) reader.read(input);
  return reader.take();
}

}  // namespace seamoon
