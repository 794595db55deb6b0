// Cholesky's factor of a matrix whose entries lie near its diagonal.
#pragma once

#include <span>
#include <vector>

#include "kernels/backend.h"
#include "seamoon/proteins/elastic/panel.h"

namespace seamoon::elastic {

// The lower triangle of a symmetric matrix, and then its factor. Each band of rows is dense from
// its first entry to the diagonal, which is all that can fill in, so the work is plain products.
class Skyline {
 public:
  // All zeros. Row r will have no entry before the column first_columns[r].
  explicit Skyline(std::span<const int> first_columns);

  // Adds to the entries from (row, column) on, but for those above the diagonal.
  template <class Block>
  void add(int row, int column, const Block& block) {
    for (int r = 0; r < block.rows(); ++r) {
      const Band& band = bands_[(row + r) / kTile];
      double* entries = band.values + (column - band.first_column) * kTile + (row + r) % kTile;
      const auto count = std::min<Index>(block.cols(), row + r - column + 1);
      for (int c = 0; c < count; ++c) entries[c * kTile] += block(r, c);
    }
  }

  // Of the matrix plus shift × I. Throws unless that is positive definite.
  void factorise(double shift);
  // After factorise().
  [[nodiscard]] Panel solve(const Panel& right) const;

 private:
  static constexpr Index kTile = 3 * kPanelRows;
  using Columns = Eigen::Map<Eigen::Matrix<double, kTile, Eigen::Dynamic>>;

  // In the factor, its last tile holds the inverse of what belongs there.
  struct Band {
    Index first_column, first_row;  // multiples of kTile
    double* values;

    [[nodiscard]] Columns columns(Index first, Index end) const {
      return {values + (first - first_column) * kTile, kTile, end - first};
    }
    [[nodiscard]] Columns tile(Index column) const { return columns(column, column + kTile); }
  };

  Index size_;
  kernels::Memory memory_;
  std::vector<Band> bands_;
};

}  // namespace seamoon::elastic
