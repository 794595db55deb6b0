#include "engine/optimiser.h"

#include <cmath>

#include "engine/autograd.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"

namespace seamoon::testing {
namespace {

// One value's optimiser, as PyTorch's manual states each.
struct Plain {
  double value, first = 0, second = 0;

  void step(OptimiserKind kind, double g, double rate, int t) {
    switch (kind) {
      case OptimiserKind::adamw:
        value *= 1 - rate * 0.01;
        [[fallthrough]];
      case OptimiserKind::adam:
        first = 0.9 * first + 0.1 * g;
        second = 0.999 * second + 0.001 * g * g;
        value -= rate * first / (1 - std::pow(0.9, t)) /
                 (std::sqrt(second / (1 - std::pow(0.999, t))) + 1e-8);
        break;
      case OptimiserKind::sgd:
        value -= rate * g;
        break;
      case OptimiserKind::adagrad:
        second += g * g;
        value -= rate * g / (std::sqrt(second) + 1e-10);
        break;
      case OptimiserKind::adadelta: {
        second = 0.9 * second + 0.1 * g * g;
        const double change = std::sqrt((first + 1e-6) / (second + 1e-6)) * g;
        first = 0.9 * first + 0.1 * change * change;
        value -= rate * change;
        break;
      }
      case OptimiserKind::rmsprop:
        second = 0.99 * second + 0.01 * g * g;
        value -= rate * g / (std::sqrt(second) + 1e-8);
    }
  }
};

TEST_P(EveryBackend, EachOptimiserFollowsItsFormulaAndItsRate) {
  for (std::size_t index = 0; index < kOptimiserNames.size(); ++index) {
    const auto kind = static_cast<OptimiserKind>(index);
    Random random(index);
    std::vector<Tensor> parameters;
    std::vector<std::vector<Plain>> plain;
    for (const int size : {1, 1023, 1024, 2049}) {
      parameters.push_back(
          trainable(reference::random_values({size}, random, DType::f32, 0.01F).to(device())));
      plain.emplace_back();
      for (const double value : reference::values_of(parameters.back()))
        plain.back().push_back({value});
    }
    const Optimiser optimiser(kind, parameters, 0.5F);
    for (int t = 1; t <= 6; ++t) {
      if (t == 4) optimiser.set_learning_rate(0.125F);
      for (std::size_t p = 0; p < parameters.size(); ++p) {
        const Tensor gradient = reference::random_values(parameters[p].shape(), random);
        const bool unused = p == 1 && t == 3;
        if (!unused) Tape().backward(parameters[p], gradient.to(device()));
        for (std::size_t i = 0; i < plain[p].size(); ++i) {
          plain[p][i].step(kind, unused ? 0 : gradient.data<float>()[i], t < 4 ? 0.5 : 0.125, t);
        }
      }
      optimiser.step();
    }
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      std::vector<double> want;
      for (const Plain& one : plain[p]) want.push_back(one.value);
      EXPECT_TRUE(close(parameters[p], Tensor::from(want, parameters[p].shape()), 1e-5))
          << kOptimiserNames[index];
    }
  }
}

}  // namespace
}  // namespace seamoon::testing
