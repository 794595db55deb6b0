#include <algorithm>

#include "bench/cases.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/parallel.h"

namespace seamoon::bench {

// On a GPU: the fastest way that it has to do one large product.
double peak_flops(const Settings& settings) {
  if (gpu_of(settings.device) == nullptr) {
    double count = 0;
    const auto spin = [&] {
      count = kernels::cpu::multiply_adds({settings.device.info().threads}, settings.precision,
                                          2'000'000);
    };
    const double seconds = repeat(settings.seconds, [&] { return wall_seconds(spin); }).seconds;
    return 2 * count / seconds;
  }
  const ConvProblem problem({4096, 4096, 1}, Pass::forward, 8192, settings.precision);
  double best = 0;
  for (const std::string& candidate :
       gpu_of(settings.device)->candidates(Pass::forward, problem.shape())) {
    const Result result =
        problem.measure(forcing(settings, Pass::forward, problem.shape(), candidate));
    best = std::max(best, result.flops / result.time.seconds);
  }
  return best;
}

// A copy that is far larger than any cache, counting what is read and what is written.
double peak_bytes(const Settings& settings) {
  constexpr std::int64_t kPieces = 64, kPieceBytes = 4 << 20;
  const Device& device = settings.device;
  const Tensor from = Tensor::zeros({kPieces, kPieceBytes}, DType::u8, device),
               to = empty_like(from);
  const auto copy = [&] {
    if (device.is_gpu()) return to.copy_from(from);
    kernels::cpu::parallel_for(device.info().threads, kPieces,
                               [&](std::int64_t piece, int /*thread*/) {
                                 to.slice(piece, 1).copy_from(from.slice(piece, 1));
                               });
  };
  return 2.0 * kPieces * kPieceBytes / time_kernels(settings, copy).seconds;
}

}  // namespace seamoon::bench
