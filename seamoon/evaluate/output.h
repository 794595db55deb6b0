// What the writers of motions and of scores share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "seamoon/evaluate/results.h"
#include "seamoon/proteins/geometry.h"

namespace seamoon {

// A folder with files for each protein of a list. Any thread may write to it.
class ProteinFiles {
 public:
  // Makes the folder. `command` is as Ledger's.
  ProteinFiles(const ResultOptions& options, const std::string& command);

  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] const std::string& stem(std::size_t index) const { return stems_.at(index); }
  // `{stem of the protein}_{ending}`, in the folder.
  [[nodiscard]] Path path_of(std::size_t index, std::string_view ending) const;
  // That file, with a motion: L lines of three numbers.
  [[nodiscard]] Ledger::File file_of(std::size_t index, std::string_view ending,
                                     const VectorField& motion) const;

  // The first rank writes `renamed.csv`, if any name could not be its own stem. The rows of
  // earlier runs stay, as their files do.
  void finish() const;

 private:
  Path folder_;
  Ledger ledger_;
  Ledger shared_;  // for `renamed.csv`, to which any command adds
  std::vector<std::string> stems_;
  std::string renamed_;
  bool had_renamed_ = false;
};

// An Error unless `motions` is a finite fp32 [K, L, 3] for this sample.
void check_prediction(const Sample& sample, const Tensor& motions);

// Each motion in its four torque-free orientations on the structure: [4k + r].
std::vector<VectorField> torque_free_motions(const VectorField& structure,
                                             const std::vector<VectorField>& motions);
// The same on the sample's reference.
std::vector<VectorField> oriented_motions(const Sample& sample,
                                          const std::vector<VectorField>& motions);

// "{k}_rot_{r}", for an index into those.
std::string oriented_label(std::size_t index);

}  // namespace seamoon
