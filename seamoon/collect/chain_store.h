// The protein chains of any number of structure files. Each file is parsed once; its sequences and
// coordinates then wait in a journal, and only their names stay in memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "seamoon/collect/journal.h"
#include "seamoon/proteins/geometry.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

struct SpeltChain {
  // Capitals for resolved standard residues. Small letters stand for those that are missing between
  // them, and keep the two sides of a gap in register in an alignment; `x` is unknown.
  std::string letters;
  VectorField positions;  // one for each capital
};

// A missing stretch is as long as the numbering says, and takes its letters from the sequence that
// the file declares. `protein` has a structure.
SpeltChain spell_out(const Protein& protein);

class ChainStore {
 public:
  struct Record {
    std::string name;  // `1AKEA`: letters, digits and hyphens; no two are the same
    std::size_t file;  // an index into the files
    std::string chain;
    std::size_t offset, letters, residues;
  };

  // Reads the files in parallel, calling `on_file` for each from one thread at a time. One that is
  // in the journal, and has the same size and time, `is_kept` and not parsed again.
  ChainStore(const std::vector<Path>& files, Journal& journal, int threads,
             const std::function<void(bool is_kept)>& on_file);

  // In the order of their names.
  [[nodiscard]] const std::vector<Record>& records() const { return records_; }
  // The files and chains that could not be read, in the order of the files.
  [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }

  // Threads may call these at once.
  [[nodiscard]] std::string letters_of(const Record& record) const;
  [[nodiscard]] VectorField positions_of(const Record& record) const;
  [[nodiscard]] std::string fingerprint_of(const Record& record) const;  // of both

 private:
  const Journal& journal_;
  std::vector<Record> records_;
  std::vector<std::string> failures_;
};

}  // namespace seamoon
