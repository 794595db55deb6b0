#include "engine/ops/transformer.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/reference/transformer.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace seamoon::testing {
namespace {

using reference::random_values;
using ::testing::HasSubstr;

constexpr DType kPrecisions[] = {DType::f32, DType::bf16};

TEST_P(EveryBackend, LinearMatchesThePlainLoopAroundBlockEdges) {
  for (const auto& [rows, in, out] :
       {std::array{1, 16, 16}, {7, 272, 80}, {13, 1040, 272}, {193, 48, 48}, {2049, 16, 32}}) {
    for (const DType dtype : kPrecisions) {
      SCOPED_TRACE(fmt::format("{} x {} -> {}, {}", rows, in, out, name_of(dtype)));
      Random random(1);
      const Tensor x = random_values({rows, in}, random, dtype).to(dtype).to(device());
      const Dense plain{random_values({out, in}, random, dtype, 0.2F).to(dtype).to(device())};
      const Dense biased{plain.weight, random_values({out}, random).to(device())};
      for (const Dense& layer : {plain, biased}) {
        for (const auto f : {Nonlinearity::none, Nonlinearity::relu, Nonlinearity::gelu}) {
          EXPECT_TRUE(close(linear(x, layer, f), reference::linear(x, layer, f),
                            rounding_tolerance(dtype)));
        }
        const Tensor total = random_values({rows, out}, random).to(device());
        const Tensor want = reference::sum(total, reference::linear(x, layer));
        add_linear(total, x, layer);
        EXPECT_TRUE(close(total, want, rounding_tolerance(DType::f32)));
      }
    }
  }
}

TEST_P(EveryBackend, LinearReadsWeightsOfAnyTypeWhereAFileHasThem) {
  Random random(2);
  std::vector<f16> halves(1 + 32 * 48);  // with no more digits than bf16 has
  for (f16& half : halves) half.bits = 0x3000U | (random.bits() & 0x8FF8U);
  const Tensor misaligned =
      Tensor::from(halves, {std::ssize(halves)}).slice(1, 32L * 48).reshape({32, 48});
  for (const DType dtype : kPrecisions) {
    const Tensor x = random_values({5, 48}, random, dtype).to(dtype).to(device());
    for (const DType stored : {DType::f32, DType::bf16, DType::f16}) {
      const Dense layer{misaligned.to(stored).to(device())};
      if (device().is_gpu() && stored != dtype) {
        EXPECT_THAT(error_of([&] { linear(x, layer); }), HasSubstr("cannot multiply"));
      } else {
        EXPECT_TRUE(
            close(linear(x, layer), reference::linear(x, layer), rounding_tolerance(dtype)));
      }
    }
  }
}

TEST_P(EveryBackend, LookUpScalesEachTokensRow) {
  const Tensor table = Tensor::from<float>({1, 2, 3, 4, 5, 6}, {3, 2}).to(DType::bf16).to(device());
  EXPECT_TRUE(close(look_up(table, std::vector{2, 0, 2}, 0.5F),
                    Tensor::from<float>({2.5, 3, 0.5, 1, 2.5, 3}, {3, 2}), 0));
  EXPECT_THAT(error_of([&] { look_up(table, std::vector{3}); }), HasSubstr("no token 3 among 3"));
}

TEST_P(EveryBackend, RowNormsMatchThePlainLoop) {
  Random random(3);
  for (const auto& [rows, width] : {std::pair{1, 16}, {8, 272}, {9, 1280}}) {
    const Tensor x = random_values({rows, width}, random);
    for (float& value : x.values<float>()) value += 3;
    const Tensor scale = random_values({width}, random).to(device());
    for (const Tensor& shift : {Tensor(), random_values({width}, random).to(device())}) {
      for (const DType dtype : kPrecisions) {
        const RowNorm norm{scale, shift, 0.01F};
        EXPECT_TRUE(close(normalise_rows(x.to(device()), norm, dtype),
                          reference::normalise_rows(x, norm), rounding_tolerance(dtype)));
      }
    }
  }
}

TEST_P(EveryBackend, RotationStartsAgainInEachSequence) {
  const Batch batch = reference::batch_of({70, 1, 30}, 0);
  for (const int pairs : {4, 8, 12, 64}) {  // with and without whole octets
    std::vector<double> frequencies(pairs);
    for (int i = 0; i < pairs; ++i) frequencies[i] = (pairs - i) / 64.0;
    for (const DType dtype : kPrecisions) {
      Random random(4);
      const Tensor before = reference::random_packed(batch, 12 * pairs, random, dtype);
      const Tensor x = before.clone().to(device());
      rotate_heads(x, Rows(batch, device()),
                   Tensor::from(frequencies, {pairs}).to(DType::f32).to(device()));
      for (const auto& [first, length, table_row, id] : batch.sequences) {
        EXPECT_TRUE(close(x.slice(first, length),
                          reference::rotate_heads(before.slice(first, length), frequencies),
                          rounding_tolerance(dtype)))
            << pairs;
      }
    }
  }
}

// In bf16 the softmax's weights are rounded, and then the result.
double attention_tolerance(DType dtype) {
  return rounding_tolerance(dtype) * (dtype == DType::bf16 ? 2 : 1);
}

TEST_P(EveryBackend, AttentionMatchesThePlainLoopAroundTileEdges) {
  constexpr int kHeads = 2, kReach = 40;
  const Batch batch = reference::batch_of({1, 17, 48, 63, 64, 65, 2, 131}, 0);
  for (const int width : {8, 24, 64, 80, 128}) {
    for (const DType dtype : kPrecisions) {
      SCOPED_TRACE(fmt::format("heads of {}, {}", width, name_of(dtype)));
      Random random(5);
      const auto draw = [&] {
        return reference::random_packed(batch, kHeads * width, random, dtype).to(device());
      };
      const Tensor q = draw(), k = draw(), v = draw();
      const Tensor table = random_values({kHeads, 2 * kReach + 1}, random);
      const bool biased = width != 64;
      const Heads heads{kHeads, 1 / std::sqrt(static_cast<float>(width)),
                        biased ? table.to(device()) : Tensor()};
      const reference::Bias bias = [&](int head, int distance) {
        const int column = kReach + std::clamp(distance, -kReach, kReach);
        return biased ? matrix_of(table).load(head, column) : 0;
      };
      const Tensor y = attend(q, k, v, Rows(batch, device()), heads);
      for (const kernels::Sequence& sequence : batch.sequences) {
        const auto own = [&](const Tensor& x) {
          return x.slice(sequence.first_row, sequence.length);
        };
        EXPECT_TRUE(close(own(y),
                          reference::attend(own(q), own(k), own(v), kHeads, heads.scale, bias),
                          attention_tolerance(dtype)))
            << "length " << sequence.length;
      }
    }
  }
}

// Each row's product with itself is thousands above the others, so it takes its own value alone.
TEST_P(EveryBackend, AttentionSurvivesScoresWhoseExponentialsOverflow) {
  const Batch batch = reference::batch_of({100}, 0);
  for (const DType dtype : kPrecisions) {
    Random random(6);
    const Tensor x = reference::random_packed(batch, 128, random, dtype).to(device());
    EXPECT_TRUE(close(attend(x, x, x, Rows(batch, device()), {1, 1000}), x, 0));
  }
}

TEST(TransformerOps, RefuseOperandsThatDoNotFit) {
  const auto zeros = [](const Shape& shape) { return Tensor::zeros(shape, DType::f32); };
  const Tensor x = zeros({4, 48});
  const Rows rows(reference::batch_of({4}, 0), Device::host());
  EXPECT_THAT(error_of([&] { linear(x, {zeros({16, 32})}); }), HasSubstr("[16, 32], not [16, 48]"));
  EXPECT_THAT(error_of([&] { linear(x, {zeros({20, 48})}); }), HasSubstr("a multiple of 16"));
  EXPECT_THAT(error_of([&] { attend(x, x, x, rows, {4}); }), HasSubstr("not 4 heads"));
  EXPECT_THAT(error_of([&] { attend_to_self(zeros({4, 32}), rows, 1); }), HasSubstr("three equal"));
  EXPECT_THAT(error_of([&] { attend_to_self(x, rows, 4); }), HasSubstr("16 channels are not 4"));
  EXPECT_THAT(error_of([&] { add_and_normalise(x, x, rows, {zeros({48}), zeros({16}), 1}); }),
              HasSubstr("the shift is [16], not [48]"));
  EXPECT_THAT(error_of([&] { rotate_heads(x, rows, zeros({5})); }), HasSubstr("heads of 10"));
}

}  // namespace
}  // namespace seamoon::testing
