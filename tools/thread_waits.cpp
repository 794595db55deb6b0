// By default an idle thread of GNU OpenMP spins for milliseconds. Where other programs use the same
// cores, it takes that time from the very thread that it waits for, and a run is several times
// slower.

#include <cstdlib>

namespace {

// The runtime reads its settings as it is initialised, so it is linked in and comes after this.
[[gnu::constructor(101)]] void spin_briefly() {
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "1000", /*replace=*/0);
}

}  // namespace
