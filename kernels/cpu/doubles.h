// The inner loops of iterations in double precision, which work on several vectors at once. They
// run on the calling thread.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernels/cpu/backend.h"

namespace seamoon::kernels::cpu {

// The `rows` of each kernel are a multiple of this.
inline constexpr int kDoubleRows = 8;

// result = factor × left × right, or result += that. The first two are column-major, and a stride
// is the distance between two columns. The result overlaps neither of the others.
struct DoubleProduct {
  std::int64_t rows, columns, depth;
  double factor;
  bool adds;
  double* result;  // [rows, columns]
  std::int64_t result_stride;
  const double* left;  // [rows, depth]
  std::int64_t left_stride;
  const double* right;  // [depth, columns]
  std::int64_t right_row_stride, right_column_stride;
};

// Its energy is half the square of pull · (the second point's displacement − the first's).
struct Spring {
  int first, second;
  std::array<double, 3> pull;
};

// Adds the gradient of the springs' energy, for each row. It is quickest where springs that follow
// one another share their second point.
struct SpringForces {
  std::span<const Spring> springs;
  std::int64_t rows;
  const double* displacements;  // [rows, 3 × points], column-major and dense
  double* forces;               // likewise
};

struct DoubleKernels {
  void (*multiply)(const DoubleProduct&);
  void (*add_spring_forces)(const SpringForces&);
};

// Of the options, only the instruction set counts.
const DoubleKernels& double_kernels(const Options& options = {});

namespace baseline {
extern const DoubleKernels kDoubleKernels;
}
namespace avx2 {
extern const DoubleKernels kDoubleKernels;
}
namespace avx512 {
extern const DoubleKernels kDoubleKernels;
}

}  // namespace seamoon::kernels::cpu
