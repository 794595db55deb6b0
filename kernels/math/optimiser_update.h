// One step of any of the optimisers, with PyTorch's formulas and default settings.
#pragma once

#include <cmath>

#include "kernels/math/optimiser_kind.h"
#include "kernels/math/portable.h"

namespace seamoon::kernels {

// A piece of one parameter: one team's work.
struct ParameterChunk {
  static constexpr int kMostValues = 1024;

  float* values;
  std::int32_t offset;  // into the gradients and the state
  std::int32_t count;
};

struct OptimiserUpdate {
  OptimiserKind kind;
  int chunk_count;
  const ParameterChunk* chunks;
  // Steps taken. Each chunk counts for itself, so no other kernel has to advance a shared counter.
  std::int32_t* steps;
  const float* learning_rate;
  const float* gradients;
  float* squares;   // running mean or sum of squared gradients
  float* momentum;  // Adam: running mean of the gradients. Adadelta: of the squared updates

  struct Shared {
    float mean_correction, root_correction;  // Adam's, for the means having started at zero
  };

  [[nodiscard]] SEAMOON_PORTABLE int teams() const { return chunk_count; }

  template <class Team>
  SEAMOON_PORTABLE void operator()(Team& team, int index, Shared& shared) const {
    team.each(1, [&](int) {
      const auto step = static_cast<float>(++steps[index]);
      constexpr float kLogFirstDecay = -0.105360516F,
                      kLogSecondDecay = -0.00100050033F;  // 0.9, 0.999
      shared = {-1 / expm1f(step * kLogFirstDecay), 1 / sqrtf(-expm1f(step * kLogSecondDecay))};
    });
    const ParameterChunk chunk = chunks[index];
    const float rate = *learning_rate;
    const float* gradient = gradients + chunk.offset;
    float *square = squares + chunk.offset, *mean = momentum + chunk.offset;
    // Each rule reads all that it needs before it writes, or a GPU's loads could not overlap.
    const float decay = kind == OptimiserKind::adamw ? 0.01F : 0;
    const auto descend = [&](auto direction) {
      team.each(chunk.count, [&](int i) {
        const float value = chunk.values[i];
        chunk.values[i] = value - rate * (decay * value + direction(i, gradient[i]));
      });
    };

    switch (kind) {
      case OptimiserKind::adam:
      case OptimiserKind::adamw: {
        const Shared correct = shared;
        return descend([&](int i, float g) {
          const float first = mean[i] + 0.1F * (g - mean[i]);
          const float second = 0.999F * square[i] + 0.001F * g * g;
          mean[i] = first;
          square[i] = second;
          return correct.mean_correction * first /
                 (correct.root_correction * sqrtf(second) + 1e-8F);
        });
      }
      case OptimiserKind::sgd:
        return descend([](int, float g) { return g; });
      case OptimiserKind::adagrad:
        return descend([&](int i, float g) {
          square[i] += g * g;
          return g / (sqrtf(square[i]) + 1e-10F);
        });
      case OptimiserKind::adadelta:
        return descend([&](int i, float g) {
          const float before = mean[i];
          square[i] = 0.9F * square[i] + 0.1F * g * g;
          const float update = sqrtf(before + 1e-6F) / sqrtf(square[i] + 1e-6F) * g;
          mean[i] = 0.9F * before + 0.1F * update * update;
          return update;
        });
      case OptimiserKind::rmsprop:
        return descend([&](int i, float g) {
          square[i] = 0.99F * square[i] + 0.01F * g * g;
          return g / (sqrtf(square[i]) + 1e-8F);
        });
    }
  }
};

}  // namespace seamoon::kernels
