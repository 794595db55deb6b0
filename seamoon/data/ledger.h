// The rule for every folder of results: a command replaces or removes a file only if the same
// command wrote it there, and it is unchanged since.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/io/file.h"
#include "engine/ranks.h"

namespace seamoon {

// Writes a command's files below a folder, and lists their fingerprints in `.seamoon/` there. It is
// a handle that threads may share. Ranks, and runs at the same time, each make their own.
class Ledger {
 public:
  struct File {
    Path path;
    std::string content;
  };

  // `command` is a safe file name. `source` is a text that differs whenever the model or the
  // settings do. Nothing is read or made until it is needed.
  Ledger(const Path& folder, const std::string& command, std::string_view source = {});

  // An Error if a file is there that may not be replaced. All writing checks this again; call it
  // first where the work is long.
  void require_free(const Path& path) const;
  // The same for a table of the whole run, before any writing. The earlier table goes when the
  // first file is written: if the run were stopped, it would pass for a table of the new files.
  void reserve_table(const Path& path) const;

  // All are written, or none. Their folders must exist.
  void write(std::span<const File> files) const;
  void write(const Path& path, std::string content) const;
  // These two return the file's fingerprint. `writer` is given a hidden path beside `path`, with
  // the same extension.
  std::string write_with(const Path& path, const std::function<void(const Path&)>& writer) const;
  std::string move_in(const Path& finished, const Path& path) const;

  // Does nothing unless the file is this command's, and unchanged.
  void remove(const Path& path) const;

  // Collective, after the last file. The first rank gets a remark for the user if files from
  // another source remain; else it is empty.
  std::string close(const Ranks& ranks = {}) const;

 private:
  class Book;

  std::shared_ptr<Book> book_;
};

}  // namespace seamoon
