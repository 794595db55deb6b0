// The files of one prediction, and what `fold` and `mutate` have in common.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/ranks.h"
#include "seamoon/data/receipt.h"
#include "seamoon/ember3d/results/source.h"
#include "seamoon/proteins/names.h"

namespace seamoon::ember3d {

struct Outputs {
  bool pdb = true, image = true, distance_array = false;
  bool distributions = false, tensors = false;  // not for a scan

  // The least that they need.
  [[nodiscard]] Request request() const;
};

class FoldFiles {
 public:
  // `name` stands in the PDB file. `arrays` is the folder for `.npy` and `.npz` files.
  FoldFiles(const Outputs& outputs, std::string sequence, const std::string& name,
            const std::string& stem, const std::string& arrays);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool are_held_by(const Receipt& receipt) const;
  // Writes those that the receipt does not hold.
  void complete(Receipt& receipt, const Folded& folded) const;

 private:
  struct File {
    std::string name;
    std::function<void(const Path&, std::string_view sequence, const Folded&)> write;
  };

  std::string sequence_;
  std::vector<File> files_;
};

// "pdb/{stem}.pdb"
std::string pdb_name(const std::string& stem);

// The time that a prediction takes, in some unit. At 330 residues the encoder takes half of it.
inline std::int64_t cost_of(std::size_t length) { return length * (length + 330); }

struct Job {
  Path folder;
  Outputs outputs{};
  Ranks ranks{};
  // Told, on the calling thread, of the cost that this rank has dealt with since the last call, and
  // of the residues that it folded for that. The ranks' shares are about equal.
  std::function<void(std::int64_t cost, int residues)> progress = [](std::int64_t, int) {};
  // Told of each protein that this rank starts on.
  std::function<void(std::size_t index)> started = [](std::size_t) {};
};

// The failures and the count are the same on every rank.
struct Summary {
  std::vector<std::string> failures{};  // for each protein; empty if it is done
  int reused = 0;                       // predictions that an earlier run had made
  std::string remark{};                 // as Ledger::close()
};

// The stems of the proteins' files. It makes the folder, sees that it can be written to, and lists
// there the names that could not be their own stems.
std::vector<std::string> prepare_folder(const Path& folder, const std::vector<Protein>& proteins,
                                        const Ranks& ranks);

// Moves the proteins that no Source could fold to the failures.
void keep_foldable(ProteinRecords& records);

}  // namespace seamoon::ember3d
