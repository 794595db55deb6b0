#include <algorithm>
#include <limits>

#include "bench/cases.h"
#include "bench/onednn.h"
#include "tests/reference/values.h"

namespace seamoon::bench {
namespace {

using kernels::cuda::Tuning;

void race_gpu_libraries(const Settings& settings, Pass pass, const ConvProblem& problem,
                        Result& result) {
  kernels::cuda::Gpu& gpu = *gpu_of(settings.device);
  const kernels::ConvShape& shape = problem.shape();
  const std::vector<std::string> candidates = gpu.candidates(pass, shape);
  if (std::ranges::count(candidates, "cublas") > 0) {
    result.library = "cuBLAS, with our epilogue";
    result.library_seconds = problem.measure(forcing(settings, pass, shape, "cublas")).time.seconds;
  }
  if (std::ranges::count(candidates, "cudnn") == 0) return;
  Random random(1);
  const auto buffer = [&](std::int64_t rows, int channels) {
    return reference::random_values({rows, kernels::padded(channels)}, random)
        .to(shape.dtype)
        .to(settings.device);
  };
  const Tensor x = buffer(shape.rows, shape.in), y = buffer(shape.rows, shape.out);
  const Tensor filter = buffer(std::int64_t{kernels::padded(shape.out)} * shape.taps, shape.in);
  race(settings, gpu.bare_cudnn(pass, shape, {x.raw(), filter.raw(), y.raw()}), result);
}

}  // namespace

void measure_layers(const Settings& settings, const std::vector<Layer>& layers) {
  const kernels::cuda::Gpu* gpu = gpu_of(settings.device);
  for (const int rows : settings.rows) {
    for (const Layer& layer : layers) {
      for (const Pass pass : layer.passes()) {
        const ConvProblem problem(layer, pass, rows, settings.precision);
        Result result = problem.measure(settings);
        if (gpu != nullptr) result.note = gpu->choice(pass, problem.shape());
        if (settings.libraries && gpu != nullptr) {
          race_gpu_libraries(settings, pass, problem, result);
        } else if (settings.libraries) {
          race(settings, onednn_calls(pass, problem.shape(), settings.device.info().threads),
               result);
        }
        settings.report(result);
      }
    }
  }
}

void convolution_case(const Settings& settings) {
  measure_layers(settings, paper_layers(0.8));
  // Only the CPU computes differently without dropout.
  if (!settings.device.is_gpu()) measure_layers(settings, paper_layers(0));
}

void other_shapes_case(const Settings& settings) {
  measure_layers(settings, {{1536, 256, 1, 0, 0.8, true},
                            {512, 512, 3, 0.5, 0.5},
                            {200, 100, 8, 0.7, 0.7},
                            {64, 15, 63}});
}

Tuning tune(const Settings& settings, const std::vector<Layer>& layers) {
  const kernels::cuda::Gpu* gpu = gpu_of(settings.device);
  require(gpu != nullptr, "only a GPU has tiles to tune");
  Tuning tuning{.card = gpu->card().name};
  std::vector<int> rows = settings.rows;
  std::ranges::sort(rows);
  for (std::size_t size = 0; size < rows.size(); ++size) {
    // Each size stands for those that are nearest to it.
    const int least = size == 0 ? 0 : (rows[size - 1] + rows[size]) / 2 + 1;
    const int most = size + 1 == rows.size() ? std::numeric_limits<int>::max()
                                             : (rows[size] + rows[size + 1]) / 2;
    for (const Layer& layer : layers) {
      for (const Pass pass : layer.passes()) {
        const ConvProblem problem(layer, pass, rows[size], settings.precision);
        Result best{};
        for (const std::string& candidate : gpu->candidates(pass, problem.shape())) {
          Result result = problem.measure(forcing(settings, pass, problem.shape(), candidate));
          result.note = candidate;
          if (best.note.empty() || result.time.seconds < best.time.seconds) best = result;
        }
        settings.report(best);
        tuning.entries.push_back(
            {pass, settings.precision, layer.in, layer.out, layer.taps, least, most, best.note});
      }
    }
  }
  return tuning;
}

}  // namespace seamoon::bench
