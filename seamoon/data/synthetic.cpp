#include "seamoon/data/synthetic.h"

#include <Eigen/Geometry>
#include <cmath>

#include "engine/random.h"
#include "kernels/cpu/parallel.h"

namespace seamoon {
namespace {

using Eigen::Matrix3Xd;
using Eigen::Vector3d;

constexpr int kMotions = 5, kCarried = 9;  // the embedding carries three motions' components
constexpr std::string_view kAminoAcids = "ACDEFGHIKLMNPQRSTVWY";

Vector3d random_vector(Random& random) {
  return {random.normal(), random.normal(), random.normal()};
}

// Each domain is a walk in steps of 3.8 A from the hinge at the origin, drawn to its own centre.
Matrix3Xd two_domains(int length, int hinge, Random& random) {
  Matrix3Xd points = Matrix3Xd::Zero(3, length);
  for (const int side : {-1, 1}) {
    const double radius =
        3 * std::cbrt(side < 0 ? hinge + 1 : length - hinge);  // as dense as a protein
    const Vector3d centre(side * radius, radius / 2, 0);
    for (int i = hinge + side; i >= 0 && i < length; i += side) {
      const Vector3d last = points.col(i - side);
      points.col(i) = last + 3.8 * (random_vector(random) + (centre - last) / radius).normalized();
    }
  }
  return points;
}

// Orthonormal columns of 3L components.
Eigen::MatrixXd hinge_motions(const Matrix3Xd& points, int hinge) {
  constexpr int kRigid = 6;
  Eigen::MatrixXd basis = Eigen::MatrixXd::Zero(points.size(), kRigid + kMotions);
  for (int i = 0; i < points.cols(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const Vector3d along = Vector3d::Unit(2 - axis),
                     around = along.cross(Vector3d(points.col(i)));
      auto rows = basis.middleRows(3 * i, 3);
      rows.col(axis) = along;
      rows.col(3 + axis) = around;
      if (i <= hinge) continue;
      rows.col(kRigid + axis) = around;
      if (3 + axis < kMotions) rows.col(kRigid + 3 + axis) = along;
    }
  }
  for (int k = 0; k < basis.cols(); ++k) {
    for (int j = 0; j < k; ++j) basis.col(k) -= basis.col(j).dot(basis.col(k)) * basis.col(j);
    basis.col(k).normalize();
  }
  return basis.rightCols(kMotions);
}

// [features, width]: what each displacement, amino acid and special token adds to a row.
std::vector<float> mixing_matrix(int width) {
  Random random(0);
  std::vector<float> mixing((kCarried + kAminoAcids.size() + 1) * width);
  for (float& value : mixing) value = random.uniform(-1, 1);
  return mixing;
}

Tensor embed(const Eigen::MatrixXd& motions, std::string_view sequence, int width, Random& random) {
  constexpr float kSignal = 0.03F, kLetter = 0.15F, kNoise = 0.25F;
  const std::vector<float> mixing = mixing_matrix(width);
  const auto length = static_cast<int>(sequence.size());
  const Tensor embedding = Tensor::empty({length + 2 * kSpecialRows, width}, DType::f32);
  for (float& value : embedding.values<float>()) value = random.uniform(-kNoise, kNoise);
  for (int i = -kSpecialRows; i < length + kSpecialRows; ++i) {
    float* row = embedding.slice(i + kSpecialRows, 1).data<float>();
    const auto add = [&](std::size_t feature, float amount) {
      for (int c = 0; c < width; ++c) row[c] += amount * mixing[feature * width + c];
    };
    const bool is_residue = i >= 0 && i < length;
    add(kCarried + (is_residue ? kAminoAcids.find(sequence[i]) : kAminoAcids.size()), kLetter);
    for (int c = 0; c < kCarried && is_residue; ++c) {
      add(c, kSignal * static_cast<float>(std::sqrt(length) * motions(3 * i + c % 3, c / 3)));
    }
  }
  return embedding.to(DType::bf16);
}

}  // namespace

Sample synthetic_sample(int length, int embedding_width, std::uint64_t key) {
  require(length >= 8, "a synthetic protein needs at least 8 residues, not {}", length);
  Random random(key);
  const auto hinge = static_cast<int>(static_cast<float>(length) * random.uniform(0.35F, 0.65F));
  const Matrix3Xd points = two_domains(length, hinge, random);
  const Eigen::MatrixXd motions = hinge_motions(points, hinge);

  Sample sample;
  sample.name = "synthetic";
  for (int i = 0; i < length; ++i) sample.sequence += kAminoAcids[random.below(kAminoAcids.size())];
  sample.embedding = embed(motions, sample.sequence, embedding_width, random);
  sample.coverage = Tensor::from(std::vector(length, 1.0), {length});
  sample.eigenvalues = Tensor::from(std::vector{0.8, 0.4, 0.4, 0.16, 0.12}, {kMotions});
  sample.eigenvectors = Tensor::empty({3 * length, kMotions}, DType::f64);
  sample.reference = Tensor::empty({3 * length}, DType::f64);

  const double angle = random.uniform(0, 6.28F);
  const Eigen::Matrix3d turn =
      Eigen::AngleAxisd(angle, random_vector(random).normalized()).matrix();
  using Block = Eigen::Matrix<double, 3, kMotions, Eigen::RowMajor>;
  for (int i = 0; i < length; ++i) {
    Vector3d::Map(sample.reference.data<double>() + 3 * i) = turn * points.col(i);
    Block::Map(sample.eigenvectors.data<double>() + 3 * i * kMotions) =
        turn * motions.block<3, kMotions>(3 * i, 0);
  }
  return sample;
}

std::vector<std::string> write_synthetic_samples(const SampleFolder& folder,
                                                 std::string_view prefix,
                                                 std::span<const int> lengths, int embedding_width,
                                                 std::uint64_t key, int threads) {
  make_directories(folder.folder);
  std::vector<std::string> names(lengths.size());
  kernels::cpu::parallel_for(threads, std::ssize(lengths), [&](std::int64_t i, int /*thread*/) {
    Sample sample = synthetic_sample(lengths[i], embedding_width, derive_key(key, i));
    sample.name = names[i] = fmt::format("{}{}", prefix, i);
    write_sample(folder.path_of(sample.name), sample);
  });
  return names;
}

}  // namespace seamoon
