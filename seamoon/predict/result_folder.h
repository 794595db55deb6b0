// The folder that `predict` writes, and from which a stopped run continues.
#pragma once

#include <string>
#include <vector>

#include "seamoon/data/receipt.h"
#include "seamoon/evaluate/output.h"
#include "seamoon/proteins/protein.h"

namespace seamoon {

// After a protein's files comes its receipt, in `.receipts/`. Threads may write different proteins
// at once.
class ResultFolder {
 public:
  // Makes the folder. `proteins` must outlive this. `command` and `source` are as Ledger's.
  ResultFolder(const Path& folder, const std::vector<Protein>& proteins, const std::string& command,
               const std::string& source, bool torque_solutions);

  // An Error if the folder is of no use to the command. It is for before the model is downloaded.
  static void require_usable(const Path& folder, const std::string& command);

  [[nodiscard]] const Ledger& ledger() const { return files_.ledger(); }

  // Whether the protein's files are all there, unchanged, and were made from the same protein and
  // `origin`: a text that differs whenever the model or the embedding does.
  [[nodiscard]] bool holds(std::size_t index, const std::string& origin) const;
  // Orients the motions, if the protein has a structure, and replaces its files.
  void write(std::size_t index, const std::string& origin, std::vector<VectorField> motions) const;
  // The same for motions that are in the structure's frame already.
  void write_oriented(std::size_t index, const std::string& origin,
                      const std::vector<VectorField>& motions,
                      const std::vector<VectorField>& torque_free = {}) const;

  // Writes the files that cover the whole run. Each protein of `done` has `motions` motions.
  void finish(const std::vector<std::size_t>& done, int motions, const std::string& model,
              const std::vector<std::string>& failures) const;

 private:
  [[nodiscard]] Receipt receipt_of(std::size_t index, const std::string& origin) const;
  [[nodiscard]] std::string motion_file(std::size_t index, const std::string& label) const;

  Path folder_;
  const std::vector<Protein>& proteins_;
  bool torque_solutions_;
  ProteinFiles files_;
};

}  // namespace seamoon
