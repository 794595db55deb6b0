#include "seamoon/proteins/elastic/skyline.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "kernels/cpu/host_memory.h"
#include "kernels/error.h"
#include "kernels/math/portable.h"

namespace seamoon::elastic {

Skyline::Skyline(std::span<const int> first_columns) : size_(std::ssize(first_columns)) {
  const auto values_of = [](const Band& band) {
    return (band.first_row + kTile - band.first_column) * kTile;
  };
  Index count = 0;
  for (Index row = 0; row < size_; row += kTile) {
    const Index first = std::ranges::min(first_columns.subspan(row, std::min(kTile, size_ - row)));
    bands_.push_back({first / kTile * kTile, row, nullptr});
    count += values_of(bands_.back());
  }
  memory_ = kernels::cpu::allocate_host(count * sizeof(double));
  auto* next = reinterpret_cast<double*>(memory_.get());
  std::fill_n(next, count, 0.0);
  for (Band& band : bands_) band.values = std::exchange(next, next + values_of(band));
}

void Skyline::factorise(double shift) {
  MatrixXd rest(kTile, kTile);
  Eigen::LLT<MatrixXd> corner(kTile);
  for (const Band& band : bands_) {
    for (Index column = band.first_column; column <= band.first_row; column += kTile) {
      const Band& above = bands_[column / kTile];
      const Index first = std::max(band.first_column, above.first_column);
      rest = band.tile(column);
      add_product(rest, -1, band.columns(first, column), above.columns(first, column).transpose());
      if (&above != &band) set_product(band.tile(column), rest, above.tile(column).transpose());
    }
    for (Index r = 0; r < kTile; ++r) rest(r, r) += band.first_row + r < size_ ? shift : 1;
    require(corner.compute(rest).info() == Eigen::Success, "the elastic network cannot be solved");
    corner.matrixL().solveInPlace(rest.setIdentity());
    band.tile(band.first_row) = rest;
  }
}

Panel Skyline::solve(const Panel& right) const {
  Panel x(right.rows(), round_up(size_, kTile)), piece;
  x.leftCols(size_) = right;
  x.rightCols(x.cols() - size_).setZero();
  for (const Band& band : bands_) {
    const Index first = band.first_column, row = band.first_row;
    piece = x.middleCols(row, kTile);
    add_product(piece, -1, x.middleCols(first, row - first), band.columns(first, row).transpose());
    set_product(x.middleCols(row, kTile), piece, band.tile(row).transpose());
  }
  for (std::size_t b = bands_.size(); b-- > 0;) {
    const Index first = bands_[b].first_column, row = bands_[b].first_row;
    set_product(piece, x.middleCols(row, kTile), bands_[b].tile(row));
    x.middleCols(row, kTile) = piece;
    add_product(x.middleCols(first, row - first), -1, piece, bands_[b].columns(first, row));
  }
  x.conservativeResize(Eigen::NoChange, size_);
  return x;
}

}  // namespace seamoon::elastic
