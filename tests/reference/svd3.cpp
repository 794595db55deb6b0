#include "tests/reference/svd3.h"

#include <Eigen/SVD>
#include <limits>

#include "tests/reference/values.h"

namespace seamoon::reference {

double svd3_error(const Tensor& matrices, const Svd3Result& result) {
  using RowMajor = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  const auto all = values_of(matrices), us = values_of(result.u), vs = values_of(result.v);
  const auto all_values = values_of(result.values);
  double worst = 0;
  for (std::size_t n = 0; n < all.size() / 9; ++n) {
    const RowMajor matrix(&all[9 * n]), u(&us[9 * n]), v(&vs[9 * n]);
    const Eigen::Vector3d values(&all_values[3 * n]), want = matrix.jacobiSvd().singularValues();
    const double scale = want[0] > 0 ? want[0] : 1;
    const Eigen::Vector4d errors((u * values.asDiagonal() * v.transpose() - matrix).norm() / scale,
                                 (values - want).norm() / scale,
                                 (u.transpose() * u - RowMajor::Identity()).norm(),
                                 (v.transpose() * v - RowMajor::Identity()).norm());
    if (!errors.allFinite() || values[0] < values[1] || values[1] < values[2]) {
      return std::numeric_limits<double>::infinity();
    }
    worst = std::max(worst, errors.maxCoeff());
  }
  return worst;
}

}  // namespace seamoon::reference
