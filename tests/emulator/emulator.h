// Runs the CUDA back end that ships, kernels included, on the host. It is stricter than a GPU, and
// says nothing about speed. docs/cuda.md lists what it checks.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/cuda/backend.h"

namespace seamoon::kernels::cuda {

namespace emulated {
bool is_present();
std::unique_ptr<Gpu> open(const Options& options);
}  // namespace emulated

namespace emulator {

// The ordinals of the emulated cards.
inline constexpr int kHopper = 0;  // sm_90: 132 SMs, 227 KB of shared memory
inline constexpr int kAmpere = 1;  // sm_86: 4 SMs, 99 KB
inline constexpr int kTuring = 2;  // sm_75: too old

enum class Driver : std::uint8_t { current, old, none };

struct Settings {
  std::uint32_t seed = 1;  // of the order of blocks, warps and lanes
  bool count_bank_conflicts = false;
  Driver driver = Driver::current;
  bool program_is_capturing = false;  // on another thread, in the global mode
  int refused_graph = 0;              // the one, counted from 1, for which there is no memory
};

// Replaces the settings until the end of the scope, and counts from zero.
class Configured {
 public:
  explicit Configured(const Settings& settings);
  Configured(const Configured&) = delete;
  Configured& operator=(const Configured&) = delete;
  ~Configured();

 private:
  Settings before_;
};

// Until the end of the scope, the thread's context is one that the host program made on its card.
class ProgramsContext {
 public:
  ProgramsContext();
  ProgramsContext(const ProgramsContext&) = delete;
  ProgramsContext& operator=(const ProgramsContext&) = delete;
  ~ProgramsContext();
};

struct Counts {
  std::int64_t shared_wavefronts = 0;  // these two only while counting bank conflicts
  std::int64_t bank_conflicts = 0;     // wavefronts beyond the fewest possible
  std::int64_t whole_card_waits = 0;
  int graphs = 0;           // that it was asked to instantiate
  unsigned cards_used = 0;  // a bit for each card on which a real runtime would have a context
};

Counts counts();
int current_card();  // this thread's

}  // namespace emulator
}  // namespace seamoon::kernels::cuda
