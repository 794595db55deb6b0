#include "seamoon/data/collection.h"

#define EIGEN_DONT_PARALLELIZE  // threads work on collections
#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <cstring>

#include "engine/io/stored.h"
#include "engine/io/text.h"

namespace seamoon {
namespace {

using Eigen::MatrixXd;

constexpr const char* kCoordinatesEnding = "_raw_coords_ca.bin";
constexpr const char* kMaskEnding = "_raw_coords_ca_mask.bin";
constexpr const char* kAlignmentEnding = "_aln.fa";

// The extents as int64, then the values.
Tensor read_array(const Path& path, int rank, DType dtype) {
  const MappedFile file = map_file(path);
  return about(path.string(), [&] {
    Shape shape(rank);
    const std::size_t header = shape.size() * sizeof(shape[0]);
    require(file.size >= header, "truncated: the file has only {} bytes", file.size);
    std::memcpy(shape.data(), file.bytes().data(), header);
    require(checked_bytes(shape, dtype) == file.size - header,
            "{} of {} does not match its {} bytes", to_string(shape), name_of(dtype),
            file.size - header);
    return tensor_at(file, file.bytes().data() + header, shape, dtype);
  });
}

void write_array(const Path& path, const Tensor& values) {
  const Tensor extents = Tensor::from(values.shape(), {values.rank()});
  write_file(path, std::array<std::string_view, 2>{bytes_of(extents), bytes_of(values)});
}

void read_reference(const Path& path, Collection& collection) {
  const std::string text = read_text(path);
  int members = 0;
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with('>')) {
      if (++members == 1) collection.reference_name = line.substr(1, line.find_first_of(" \t") - 1);
    } else if (members == 1) {
      collection.reference_row += trimmed(line);
    }
  }
  const Shape shape{members, std::ssize(collection.reference_row)};
  require(shape == collection.resolved.shape(),
          "{}: the alignment has {} sequences of {} columns, and the mask has {} of {}",
          path.string(), shape[0], shape[1], collection.resolved.extent(0),
          collection.resolved.extent(1));
}

// The columns that are resolved in the reference and in another member.
struct Sites {
  std::vector<int> columns;
  std::vector<double> coverage;
  std::string sequence;
};

Sites shared_sites(const Collection& collection) {
  const int members = collection.resolved.extent(0), columns = collection.resolved.extent(1);
  const auto resolved = collection.resolved.values<const std::uint8_t>();
  Sites sites;
  for (int column = 0; column < columns; ++column) {
    int count = 0;
    for (std::int64_t m = 0; m < members; ++m) count += resolved[m * columns + column] != 0 ? 1 : 0;
    if (count < 2 || resolved[column] == 0) continue;
    const auto letter = static_cast<char>(
        std::toupper(static_cast<unsigned char>(collection.reference_row[column])));
    require(letter >= 'A' && letter <= 'Z',
            "column {} is resolved in the reference, but has no residue in the alignment",
            column + 1);
    sites.columns.push_back(column);
    sites.coverage.push_back(static_cast<double>(count) / members);
    sites.sequence += letter;
  }
  require(!sites.columns.empty(), "no residue is resolved in the reference and in another member");
  return sites;
}

Eigen::Map<const Eigen::Vector3d> position(const Collection& collection, std::int64_t site) {
  return Eigen::Map<const Eigen::Vector3d>(collection.coordinates.data<double>() + 3 * site);
}

// [3L, M - 1]: each other member less the reference, times the coverage; 0 where unresolved.
MatrixXd displacements(const Collection& collection, const Sites& sites) {
  const int members = collection.resolved.extent(0), columns = collection.resolved.extent(1);
  const auto resolved = collection.resolved.values<const std::uint8_t>();
  MatrixXd moved = MatrixXd::Zero(3 * std::ssize(sites.columns), members - 1);
  for (std::int64_t member = 1; member < members; ++member) {
    for (int i = 0; i < std::ssize(sites.columns); ++i) {
      const std::int64_t site = member * columns + sites.columns[i];
      if (resolved[site] == 0) continue;
      moved.block<3, 1>(3 * i, member - 1) =
          sites.coverage[i] * (position(collection, site) - position(collection, sites.columns[i]));
    }
  }
  require(moved.allFinite(), "a resolved residue has a coordinate that is NaN or infinity");
  return moved;
}

// 1 + AᵀA / ‖A‖², as Spectra wants it. The 1 lets null vectors converge like any other.
struct ShiftedGram {
  using Scalar = double;
  const MatrixXd& tall;
  double total;

  [[nodiscard]] Eigen::Index rows() const { return tall.cols(); }
  void perform_op(const double* in, double* out) const {
    const auto x = Eigen::VectorXd::Map(in, rows());
    Eigen::VectorXd::Map(out, rows()) = x + tall.transpose() * Eigen::VectorXd(tall * x / total);
  }
};

// Eigenvectors of AᵀA, the leading one first: kStoredMotions at least, or all.
MatrixXd leading_vectors(const MatrixXd& tall, double total) {
  constexpr int kLanczosVectors = 30, kMostRestarts = 100;
  if (tall.cols() > 4 * kLanczosVectors && total > 0) {
    ShiftedGram gram{tall, total};
    Spectra::SymEigsSolver<ShiftedGram> solver(gram, kStoredMotions, kLanczosVectors);
    solver.init();
    solver.compute(Spectra::SortRule::LargestAlge, kMostRestarts, 1e-14);
    if (solver.info() == Spectra::CompInfo::Successful) return solver.eigenvectors();
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd(tall.transpose() * tall));
  require(solver.info() == Eigen::Success, "its motions could not be computed");
  return solver.eigenvectors().rowwise().reverse();
}

// The leading left singular vectors, from the smaller of the two Gram matrices. Returns how many
// stand above rounding.
int store_motions(const MatrixXd& moved, Sample& sample) {
  constexpr double kLeastShare = 1e-12;  // of the variance: the Gram matrix's rounding
  constexpr double kLeastSquare = 1e-9;  // square angstroms a coordinate: that of fp32 coordinates
  const bool by_member = moved.cols() <= moved.rows();
  const MatrixXd tall = by_member ? moved : MatrixXd(moved.transpose());
  const double total = moved.squaredNorm();
  const MatrixXd vectors = leading_vectors(tall, total);
  sample.eigenvalues = Tensor::zeros({kStoredMotions}, DType::f64);
  sample.eigenvectors = Tensor::zeros({moved.rows(), kStoredMotions}, DType::f64);
  int count = 0;
  for (; count < vectors.cols() && count < kStoredMotions; ++count) {
    const Eigen::VectorXd image = tall * vectors.col(count);
    const double variance = image.squaredNorm();
    if (variance <= std::max(kLeastShare * total, kLeastSquare * moved.rows())) break;
    const Eigen::VectorXd motion =
        by_member ? image.normalized() : Eigen::VectorXd(vectors.col(count));
    sample.eigenvalues.data<double>()[count] = std::sqrt(variance / total);
    for (Eigen::Index row = 0; row < motion.size(); ++row) {
      sample.eigenvectors.data<double>()[row * kStoredMotions + count] = motion[row];
    }
  }
  return count;
}

}  // namespace

bool is_collection_array(const Path& path) {
  return path.native().ends_with(kCoordinatesEnding) || path.native().ends_with(kMaskEnding);
}

Tensor read_collection_array(const Path& path) {
  return path.native().ends_with(kMaskEnding) ? read_array(path, 2, DType::u8)
                                              : read_array(path, 3, DType::f64);
}

Collection read_collection(const std::string& prefix, const Path& binaries,
                           const Path& alignments) {
  const Path coordinates = binaries / (prefix + kCoordinatesEnding);
  Collection collection{"", "", read_collection_array(coordinates),
                        read_collection_array(binaries / (prefix + kMaskEnding))};
  const Shape expected{collection.resolved.extent(0), collection.resolved.extent(1), 3};
  require(collection.coordinates.shape() == expected, "{}: it is {}, and its mask needs {}",
          coordinates.string(), to_string(collection.coordinates.shape()), to_string(expected));
  read_reference(alignments / (prefix + kAlignmentEnding), collection);
  return collection;
}

void write_collection(const Collection& collection, std::string_view alignment,
                      const std::string& prefix, const Path& binaries, const Path& alignments) {
  make_directories(binaries);
  make_directories(alignments);
  write_array(binaries / (prefix + kCoordinatesEnding), collection.coordinates);
  write_array(binaries / (prefix + kMaskEnding), collection.resolved);
  write_file(alignments / (prefix + kAlignmentEnding), alignment);
}

Sample ground_truth(const Collection& collection, int least_motions) {
  const Sites sites = shared_sites(collection);
  Sample sample{collection.reference_name, sites.sequence, {}};
  sample.coverage = Tensor::from(sites.coverage, {sample.length()});
  sample.reference = Tensor::empty({3 * sample.length()}, DType::f64);
  for (int i = 0; i < sample.length(); ++i) {
    std::copy_n(position(collection, sites.columns[i]).data(), 3,
                sample.reference.data<double>() + 3 * i);
  }
  const int motions = store_motions(displacements(collection, sites), sample);
  require(motions >= least_motions, "its {} members have {} independent motions, and {} are needed",
          collection.resolved.extent(0), motions, least_motions);
  return sample;
}

}  // namespace seamoon
