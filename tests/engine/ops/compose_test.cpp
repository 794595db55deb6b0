#include "engine/ops/compose.h"

#include "engine/autograd.h"
#include "tests/reference/conv1d.h"
#include "tests/reference/values.h"
#include "tests/support/close.h"
#include "tests/support/devices.h"

namespace seamoon::testing {
namespace {

TEST_P(EveryBackend, ComposedFilterGivesTheValuesAndGradientsOfTwoConvolutions) {
  Random random(1);
  const auto parameter = [&](const Shape& shape) {
    return trainable(reference::random_values(shape, random).to(device()));
  };
  const Filter inner{parameter({21, 7, 37}), parameter({21})},
      outer{parameter({9, 1, 21}), parameter({9})};
  const Batch batch = reference::batch_of({40, 3}, 3);
  const Tensor x = reference::random_packed(batch, 37, random, DType::f32);
  const Tensor dy = reference::random_packed(batch, 9, random, DType::f32);
  Tape tape;
  const Tensor y = conv1d(x.to(device()), Rows(batch, device()), compose(inner, outer));
  tape.backward(y, dy.to(device()));

  const Tensor hidden = reference::conv1d(x, batch, inner);
  const auto of_outer = reference::conv1d_gradients(hidden, batch, outer, dy);
  const auto of_inner = reference::conv1d_gradients(x, batch, inner, of_outer.x);
  EXPECT_TRUE(close(y, reference::conv1d(hidden, batch, outer), 1e-5));
  EXPECT_TRUE(close(gradient_of(outer.weight), of_outer.weight, 1e-5));
  EXPECT_TRUE(close(gradient_of(outer.bias), of_outer.bias, 1e-5));
  EXPECT_TRUE(close(gradient_of(inner.weight), of_inner.weight, 1e-5));
  EXPECT_TRUE(close(gradient_of(inner.bias), of_inner.bias, 1e-5));
}

}  // namespace
}  // namespace seamoon::testing
