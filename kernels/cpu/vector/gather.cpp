#include "kernels/cpu/vector/gather.h"

#include <cstring>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

// By value, so that the compiler knows that its stores leave them unchanged.
HWY_FLATTEN void draw_factors(const GatherRows kernel, const RowTag tag, float* factors) {
  for (int draw = 0; draw < kernel.out.width / 4; ++draw) {
    const GatherRows::NoiseFactors four = kernel.factors_of(tag, draw);
    for (int i = 0; i < 4; ++i) factors[4 * draw + i] = four.at[i];
  }
}

}  // namespace

void run(const GatherRows& kernel, const Context& context) {
  constexpr int kTaskRows = 256;
  parallel_for(context.threads, ceil_div(kernel.rows.count, kTaskRows),
               [&](std::int64_t task, int /*thread*/) {
                 const Matrix table = kernel.table, out = kernel.out;
                 std::vector<float> factors(out.width, 1);
                 for (std::int64_t row = task * kTaskRows;
                      row < std::min<std::int64_t>(kernel.rows.count, (task + 1) * kTaskRows);
                      ++row) {
                   const RowTag& tag = kernel.rows.tags[row];
                   if (tag.is_gap()) {
                     std::memset(out.row(row), 0, out.width * size_of(out.dtype));
                     continue;
                   }
                   if (kernel.noise > 0) draw_factors(kernel, tag, factors.data());
                   const std::byte* from = table.row(tag.table_row);
                   for (int c = 0; c < out.width; c += kLanes) {
                     store(load(from, table.dtype, c) * hn::LoadU(kFloat, &factors[c]),
                           out.row(row), out.dtype, c);
                   }
                 }
               });
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
