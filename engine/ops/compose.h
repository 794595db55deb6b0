#pragma once

#include "engine/ops/conv1d.h"

namespace seamoon {

// The filter that does what `inner` followed by the one-tap `outer` does. Where `outer` narrows,
// convolving once with this is far cheaper, and gives the same values and gradients.
Filter compose(const Filter& inner, const Filter& outer);

}  // namespace seamoon
