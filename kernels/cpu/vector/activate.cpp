#include "kernels/cpu/vector/activate.h"

#include <vector>

#include "kernels/cpu/vector/pass.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

void finish_rows(const Matrix& input, const Ending& ending, int threads) {
  constexpr int kTaskRows = 8 * Masks::kRows;
  const int count = ending.rows.count, width = input.width;
  parallel_for(threads, ceil_div(count, kTaskRows), [&](std::int64_t task, int /*thread*/) {
    std::vector<float> values(std::size_t{Masks::kRows} * width);
    std::vector<std::uint32_t> words(width);
    Carver carver(reinterpret_cast<std::byte*>(words.data()));
    const Masks masks(carver, Masks::kRows, width);
    const int end = std::min(count, static_cast<int>(task + 1) * kTaskRows);
    for (int first = static_cast<int>(task) * kTaskRows; first < end; first += Masks::kRows) {
      const Range tile{first, std::min(Masks::kRows, end - first)};
      convert(values.data(), DType::f32, input.row(first), input.dtype,
              std::int64_t{tile.count} * width);
      ending.select(masks, tile);
      ending.finish(values.data(), masks, tile);
    }
  });
}

}  // namespace

void run(const Activate& kernel, const Context& context) {
  const std::vector<float> no_bias(kernel.x.width);
  finish_rows(kernel.x, {kernel.rows, kernel.activation, no_bias.data(), {}, kernel.y},
              context.threads);
}

void run(const ActivateGradient& kernel, const Context& context) {
  finish_rows(kernel.dy,
              {{kernel.rows, 0, nullptr, nullptr, nullptr},
               kernel.activation,
               nullptr,
               kernel.y,
               kernel.dx},
              context.threads);
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
