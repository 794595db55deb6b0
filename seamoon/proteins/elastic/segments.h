// H as a matrix, over the motions of a chain that is cut into rigid segments.
#pragma once

#include "seamoon/proteins/elastic/skyline.h"
#include "seamoon/proteins/elastic/springs.h"

namespace seamoon::elastic {

inline constexpr int kRigidMotions = 6;

// Gram–Schmidt over three shifts and three turns of some residues: [3 (end − first), up to 6].
MatrixXd rigid_motions(const VectorField& positions, int first, int end);

// The unknowns of the problem: the amplitudes of each segment's orthonormal rigid motions. A
// segment of one residue has three, and is no approximation.
class Segments {
 public:
  struct Segment {
    int first_residue, residues;
    int unknowns, first_unknown = 0;
  };

  // A gap in the chain ends a segment, once that has `shortest` residues. The unknowns are numbered
  // so that those which the springs couple lie close together.
  Segments(const VectorField& positions, const std::vector<Spring>& springs, int shortest,
           int longest);

  [[nodiscard]] const std::vector<Segment>& all() const { return segments_; }
  [[nodiscard]] int segment_of(int residue) const { return segment_of_[residue]; }
  [[nodiscard]] int unknowns() const { return static_cast<int>(first_coupled_.size()); }

  // From [n, unknowns] to [n, 3L], and its transpose.
  [[nodiscard]] Panel motions(const Panel& amplitudes) const;
  [[nodiscard]] Panel amplitudes(const Panel& motions) const;

  // The factor of H + shift × I, of the springs that it was made with.
  [[nodiscard]] Skyline factor(const std::vector<Spring>& springs, double shift) const;

 private:
  void number_unknowns(const VectorField& positions, const std::vector<Spring>& springs);
  template <int kUnknowns>
  void add_springs(const std::vector<Spring>& springs, Skyline& matrix) const;
  [[nodiscard]] auto basis_of(const Segment& segment) const {
    return rows_.block(3 * segment.first_residue, 0, 3 * segment.residues, segment.unknowns);
  }

  Eigen::Matrix<double, Eigen::Dynamic, kRigidMotions, Eigen::RowMajor> rows_;  // [3L, 6]
  std::vector<Segment> segments_;
  std::vector<int> segment_of_;
  std::vector<int> first_coupled_;  // of each unknown
};

}  // namespace seamoon::elastic
