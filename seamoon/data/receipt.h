// A record of finished work, from which a stopped run continues.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "seamoon/data/ledger.h"

namespace seamoon {

// It is written after a task's files, and holds the fingerprints of all that they were made from
// and of each file. A damaged receipt counts as none.
class Receipt {
 public:
  // Reads the receipt at `path`, for files below `folder`, which go through `ledger`. `source` is a
  // text that differs whenever the task's results would.
  Receipt(Path path, Path folder, std::string_view source, Ledger ledger);

  // Whether the task was finished from the same source.
  [[nodiscard]] bool is_current() const { return stored_source_ == source_; }
  // Whether it was, and wrote this file, which is unchanged.
  [[nodiscard]] bool holds(const std::string& name) const;
  // The same of every file that it wrote.
  [[nodiscard]] bool holds_all() const;
  // What that run left for later ones; else empty.
  [[nodiscard]] std::string kept() const { return is_current() ? kept_ : ""; }

  // As the ledger's, for those of these files that it does not hold.
  void require_free(const std::vector<std::string>& names) const;
  // Each takes a path below the folder, and makes the folders on the way. Files from another source
  // would pass for the new one's, and so are removed first, unless someone has changed them.
  void write(const std::string& name, std::string content);
  void write_with(const std::string& name, const std::function<void(const Path&)>& writer);
  void commit(std::string kept = {});

  // Removes the receipt, and those of its files that no one has changed.
  void discard();

 private:
  void remove_files();
  [[nodiscard]] Path prepare(const std::string& name);

  Path path_, folder_;
  Ledger ledger_;
  std::string source_, stored_source_ = "none", kept_;
  std::map<std::string, std::string> fingerprints_;  // by file name
  bool has_old_files_ = false;
};

}  // namespace seamoon
