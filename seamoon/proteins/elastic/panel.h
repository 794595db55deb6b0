// Sets of long vectors, and their products.
#pragma once

#define EIGEN_DONT_PARALLELIZE  // threads work on proteins
#include <Eigen/Core>
#include <functional>

#include "kernels/cpu/doubles.h"

namespace seamoon::elastic {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A vector in each row. One pass over a matrix then serves them all, each in a lane of its own.
// Those that are multiplied from the left have a multiple of kPanelRows.
using Panel = MatrixXd;
inline constexpr Index kPanelRows = kernels::cpu::kDoubleRows;

// A symmetric matrix, as what it does to each vector.
using Operator = std::function<Panel(const Panel&)>;

const kernels::cpu::DoubleKernels& double_kernels();

// Of matrices, maps or blocks; the right one may also be transposed.
template <class Result, class Left, class Right>
void multiply(Result&& result, bool adds, double factor, const Left& left, const Right& right) {
  static_assert(!Left::IsRowMajor && !std::decay_t<Result>::IsRowMajor);
  double_kernels().multiply({left.rows(), right.cols(), left.cols(), factor, adds, result.data(),
                             result.colStride(), left.data(), left.colStride(), right.data(),
                             right.rowStride(), right.colStride()});
}

template <class Result, class Left, class Right>
void set_product(Result&& result, const Left& left, const Right& right) {
  multiply(std::forward<Result>(result), false, 1, left, right);
}

template <class Result, class Left, class Right>
void add_product(Result&& result, double factor, const Left& left, const Right& right) {
  multiply(std::forward<Result>(result), true, factor, left, right);
}

template <class Left, class Right>
MatrixXd product(const Left& left, const Right& right) {
  MatrixXd result(left.rows(), right.cols());
  set_product(result, left, right);
  return result;
}

// With rows of zeros, up to a multiple of kPanelRows.
Panel padded(const Eigen::Ref<const MatrixXd>& vectors);

// Of a small symmetric matrix, from its lower triangle.
struct Eigenpairs {
  explicit Eigenpairs(const MatrixXd& lower);

  VectorXd values;   // ascending
  MatrixXd vectors;  // in rows
};

// Takes from the vectors what lies along the orthonormal `known`. Returns those overlaps, as
// [vectors, known].
MatrixXd remove_overlaps(Panel& vectors, const Eigen::Ref<const MatrixXd>& known);

// Makes the vectors an orthonormal basis of what they add to the orthonormal `known`. Noise stands
// in for those that add nothing, so the space must have room for them all.
void orthonormalise(Panel& vectors, const Eigen::Ref<const MatrixXd>& known);

}  // namespace seamoon::elastic
