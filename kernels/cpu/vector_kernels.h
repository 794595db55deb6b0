// The folder vector/ is compiled once per instruction set, each time into its own namespace.
#pragma once

#include "kernels/cpu/backend.h"
#include "kernels/cpu/convert.h"

namespace seamoon::kernels::cpu {

struct Context {
  int threads;
  bool bf16_dot;  // use the instruction that multiplies bf16 pairs
};

struct VectorKernels {
  void (*run)(const Kernel&, const Context&);
  ConvPlan (*plan)(const ConvShape&, const Context&);
  decltype(cpu::convert)* convert;
  decltype(cpu::find_non_finite)* find_non_finite;
  double (*multiply_adds)(DType, std::int64_t rounds, const Context&);
};

namespace baseline {
extern const VectorKernels kKernels;
}
namespace avx2 {
extern const VectorKernels kKernels;
}
namespace avx512 {
extern const VectorKernels kKernels;
}

}  // namespace seamoon::kernels::cpu
