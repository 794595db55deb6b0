#include "tests/support/close.h"

#include <cstring>

#include "tests/reference/values.h"

namespace seamoon::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;

AssertionResult close(const Tensor& got, const Tensor& want, double tolerance) {
  if (got.shape() != want.shape()) {
    return AssertionFailure() << "shape " << to_string(got.shape()) << ", not "
                              << to_string(want.shape());
  }
  const reference::Worst worst = reference::worst_element(got, want);
  if (worst.error <= tolerance) return ::testing::AssertionSuccess();
  return AssertionFailure() << "element " << worst.index << " of " << to_string(got.shape())
                            << " is " << worst.got << ", not " << worst.want << ": an error of "
                            << worst.error << ", above " << tolerance;
}

AssertionResult same_bits(const Tensor& got, const Tensor& want) {
  if (got.shape() == want.shape() && got.dtype() == want.dtype() &&
      std::memcmp(got.to_host().raw(), want.to_host().raw(), got.bytes()) == 0) {
    return ::testing::AssertionSuccess();
  }
  return AssertionFailure() << "the bits differ; " << close(got, want, 0).message();
}

}  // namespace seamoon::testing
