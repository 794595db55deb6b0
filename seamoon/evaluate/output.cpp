#include "seamoon/evaluate/output.h"

#include "engine/io/decimal.h"
#include "seamoon/data/file_stems.h"

namespace seamoon {

ProteinFiles::ProteinFiles(const ResultOptions& options, const std::string& command)
    : folder_(options.folder),
      ledger_(folder_, command, options.source),
      shared_(folder_, "renamed") {
  make_directories(folder_);
  const Renamings earlier = read_renamings(folder_);
  stems_ = file_stems(options.names, earlier);
  if (!options.ranks.is_first()) return;
  renamed_ = renamings_table(options.names, stems_, earlier);
  had_renamed_ = !earlier.empty();
  if (had_renamed_ || !renamed_.empty()) shared_.require_free(folder_ / "renamed.csv");
}

Path ProteinFiles::path_of(std::size_t index, std::string_view ending) const {
  return folder_ / fmt::format("{}_{}", stems_.at(index), ending);
}

Ledger::File ProteinFiles::file_of(std::size_t index, std::string_view ending,
                                   const VectorField& motion) const {
  return {path_of(index, ending), decimal_rows(flat(motion), 3)};
}

void ProteinFiles::finish() const {
  if (!renamed_.empty()) {
    shared_.write(folder_ / "renamed.csv", renamed_);
    shared_.close();
  } else if (had_renamed_) {
    shared_.remove(folder_ / "renamed.csv");
  }
}

void check_prediction(const Sample& sample, const Tensor& motions) {
  if (motions.dtype() != DType::f32 || motions.rank() != 3 || motions.extent(0) < 1 ||
      motions.extent(1) != sample.length() || motions.extent(2) != 3) {
    fail("the prediction is {} {}; expected fp32 [K, {}, 3]", name_of(motions.dtype()),
         to_string(motions.shape()), sample.length());
  }
  require(!find_non_finite(motions), "the prediction has NaN or infinity");
}

std::vector<VectorField> torque_free_motions(const VectorField& structure,
                                             const std::vector<VectorField>& motions) {
  std::vector<VectorField> oriented;
  for (const VectorField& motion : motions) {
    for (const Matrix3& rotation : torque_free_rotations(motion, structure)) {
      oriented.push_back(transformed(rotation, motion));
    }
  }
  return oriented;
}

std::vector<VectorField> oriented_motions(const Sample& sample,
                                          const std::vector<VectorField>& motions) {
  require(sample.reference.defined(), "there is no reference structure to orient the motions on");
  return torque_free_motions(to_field(sample.reference), motions);
}

std::string oriented_label(std::size_t index) {
  return fmt::format("{}_rot_{}", index / kOrientations, index % kOrientations);
}

}  // namespace seamoon
