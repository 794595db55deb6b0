#include "tests/reference/fields.h"

#include <Eigen/Geometry>
#include <Eigen/SVD>
#include <algorithm>
#include <numeric>

#include "tests/reference/values.h"

namespace seamoon::reference {
namespace {

using Eigen::Matrix3d;
using Eigen::Matrix3Xd;

constexpr int kWidth = 16;

Matrix3Xd centred(const Matrix3Xd& field) { return field.colwise() - field.rowwise().mean(); }

// Of the residues that count.
struct LossInputs {
  FieldSet prediction, truth;
  Eigen::VectorXd weights;
  Matrix3Xd positions;
};

struct Alignment {
  Matrix3d rotation;
  FieldSet truth;
};

Alignment align(const LossInputs& in, const LossSettings& settings) {
  const auto count = static_cast<int>(in.truth.size());
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  Alignment best;
  double best_trace = -1;
  do {
    for (int signs = 0; signs < (settings.allow_sign_flip ? 1 << count : 1); signs += 2) {
      FieldSet truth;
      Matrix3d moments = Matrix3d::Zero();
      for (int k = 0; k < count; ++k) {
        truth.emplace_back((((signs >> k) & 1) != 0 ? -1 : 1) * in.truth[order[k]]);
        const Matrix3Xd p = centred(in.prediction[k]);
        for (int i = 0; i < p.cols(); ++i)
          moments += in.weights[i] * p.col(i) * truth[k].col(i).transpose();
      }
      const Eigen::JacobiSVD<Matrix3d> svd(moments, Eigen::ComputeFullU | Eigen::ComputeFullV);
      Matrix3d u = svd.matrixU();
      if (!settings.allow_reflections && u.determinant() * svd.matrixV().determinant() < 0)
        u.col(2) *= -1;
      const Matrix3d rotation = u * svd.matrixV().transpose();
      const double trace = (rotation.transpose() * moments).trace();
      if (trace <= best_trace) continue;
      for (Matrix3Xd& field : truth) field = rotation.lazyProduct(field).eval();
      best = {rotation, truth};
      best_trace = trace;
    }
  } while (settings.allow_permutations && std::ranges::next_permutation(order).found);
  return best;
}

LossValue score(const LossInputs& in, const Alignment& aligned, const LossSettings& settings) {
  const auto length = static_cast<double>(in.weights.size());
  const auto inner = [&](const Matrix3Xd& a, const Matrix3Xd& b) {
    return a.cwiseProduct(b).colwise().sum().dot(in.weights);
  };
  LossValue value{};
  for (std::size_t k = 0; k < in.truth.size(); ++k) {
    const Matrix3Xd p = centred(in.prediction[k]), &g = aligned.truth[k];
    const double fit = inner(p, p) > 0 ? inner(g, p) / inner(p, p) : 0;
    double centrality = 0;
    Eigen::Vector3d torque = Eigen::Vector3d::Zero();
    for (int i = 0; i < p.cols(); ++i) {
      centrality += g.col(i).norm() * (1 - std::abs(2 * i / length - 1)) / length;
      torque += (aligned.rotation * in.positions.col(i)).cross(fit * p.col(i)) / length;
    }
    value.modes +=
        (settings.reweight_centrality ? centrality : 1) * inner(g - fit * p, g - fit * p) / length;
    value.torque += torque.squaredNorm();
  }
  value.total = settings.modes_weight * value.modes + settings.torque_weight * value.torque;
  return value;
}

}  // namespace

FieldSet fields_of(const Tensor& packed, const kernels::Sequence& sequence, int count, int margin) {
  const int length = sequence.length - 2 * margin;
  const std::vector<double> values = values_of(packed.slice(sequence.first_row + margin, length));
  FieldSet fields(count, Matrix3Xd(3, length));
  for (int i = 0; i < length; ++i) {
    for (int c = 0; c < 3 * count; ++c) fields[c / 3](c % 3, i) = values[i * kWidth + c];
  }
  return fields;
}

Tensor pack(const std::vector<FieldSet>& sets, const Batch& batch, int margin) {
  Tensor packed = Tensor::zeros({batch.rows(), kWidth}, DType::f64);
  for (std::size_t slot = 0; slot < sets.size(); ++slot) {
    double* rows = packed.data<double>() + (batch.sequences[slot].first_row + margin) * kWidth;
    for (int c = 0; c < 3 * std::ssize(sets[slot]); ++c) {
      const Matrix3Xd& field = sets[slot][c / 3];
      for (int i = 0; i < field.cols(); ++i) rows[i * kWidth + c] = field(c % 3, i);
    }
  }
  return packed;
}

FieldSet orthogonalised(FieldSet fields) {
  for (std::size_t k = 0; k < fields.size(); ++k) {
    for (std::size_t j = 0; j < k; ++j) {
      fields[k] -= fields[k].cwiseProduct(fields[j]).sum() / fields[j].squaredNorm() * fields[j];
    }
  }
  return fields;
}

LossValue field_loss(const FieldSet& prediction, const Sample& sample,
                     const LossSettings& settings) {
  const int length = sample.length();
  const auto weights = Eigen::VectorXd::Map(sample.coverage.data<double>(), length);
  const auto stored = Eigen::MatrixXd::Map(sample.eigenvectors.data<double>(),
                                           sample.eigenvectors.extent(1), 3 * length);
  std::vector<int> counted;
  for (int i = 0; i < length; ++i) {
    if (weights[i] > 0) counted.push_back(i);
  }
  LossInputs in{{},
                {},
                weights(counted),
                Matrix3Xd::Map(sample.reference.data<double>(), 3, length)(Eigen::all, counted)};
  for (int k = 0; k < std::ssize(prediction); ++k) {
    in.prediction.emplace_back(prediction[k](Eigen::all, counted));
    Matrix3Xd truth(3, length);
    for (int n = 0; n < 3 * length; ++n) truth(n) = stored(k, n);
    in.truth.emplace_back(truth(Eigen::all, counted));
    in.truth[k] *= std::sqrt(counted.size()) / in.truth[k].norm();
  }
  const Alignment aligned = align(in, settings);
  LossValue value = score(in, aligned, settings);

  constexpr double kStep = 1e-5;
  for (Matrix3Xd& field : in.prediction) {
    Matrix3Xd& gradient = value.gradient.emplace_back(Matrix3Xd::Zero(3, length));
    for (int n = 0; n < field.size(); ++n) {
      const double original = field(n);
      field(n) = original + kStep;
      const double above = score(in, aligned, settings).total;
      field(n) = original - kStep;
      gradient(n % 3, counted[n / 3]) = (above - score(in, aligned, settings).total) / (2 * kStep);
      field(n) = original;
    }
  }
  return value;
}

}  // namespace seamoon::reference
