// A block's threads, as fibers. Blocks run one at a time, and warps each all the way to their next
// barrier, both in a shuffled order: the worst that a kernel which lacks a barrier could meet.
#include <sanitizer/asan_interface.h>
#include <target/ptx.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <map>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/error.h"
#include "tests/emulator/machine.h"

namespace seamoon::kernels::cuda::emulator {
namespace {

// The bare switch, because a faulty block's fibers are abandoned rather than unwound.
namespace context = boost::context::detail;
using ptx::kLanes;

constexpr int kMostThreads = 1024;
// The odd 320 bytes keep the stacks' tops out of each other's cache sets.
constexpr std::size_t kStackBytes = (std::size_t{256} << 10U) + 320;
constexpr unsigned kCopyBytes = 16, kBanks = 32;

enum class State : std::uint8_t { running, at_instruction, at_barrier, finished };

struct PendingCopy {
  std::byte* to;
  const std::byte* from;  // null for zeros
  int group;
};

struct Access {
  int line;
  unsigned offset, bytes;
};

struct Thread {
  int index = 0;
  State state = State::running;
  context::fcontext_t fiber = nullptr;
  Thread* next = nullptr;  // the lane that runs after it; null for the scheduler
  ptx::Instruction instruction = nullptr;
  int committed_groups = 0;
  std::vector<PendingCopy> copies;
  std::vector<Access> accesses;  // since the warp last came together
};

struct Block {
  int index = 0;
  const std::function<void()>* kernel = nullptr;
  std::span<std::byte> shared;
  bool log_accesses = false;
  std::string fault;
  Thread* current = nullptr;
  context::fcontext_t scheduler = nullptr;
  ptx::Operands operands[kLanes] = {};
};

Block running;

// Whoever is resumed stores the context of the one who left.
void arrive(context::transfer_t from) { *static_cast<context::fcontext_t*>(from.data) = from.fctx; }

void switch_to(Thread* thread, context::fcontext_t& leaving) {
  running.current = thread;
  arrive(context::jump_fcontext(thread ? thread->fiber : running.scheduler,
                                static_cast<void*>(&leaving)));
}

void yield(State state) {
  Thread& self = *running.current;
  self.state = state;
  switch_to(self.next, self.fiber);
}

// Never comes back.
void fault(const std::string& what) {
  running.fault = fmt::format("thread {} of block {} {}", ptx::thread(), ptx::block(), what);
  running.current->next = nullptr;
  yield(State::finished);
}

void thread_main(context::transfer_t from) {
  arrive(from);
  (*running.kernel)();
  yield(State::finished);
}

// A wavefront serves 128 bytes of consecutive lanes' requests, and one word from each bank.
void count_conflicts(std::span<Thread> warp) {
  // The words asked for, by source line, visit of that line, and group of lanes.
  std::map<std::tuple<int, int, int>, std::vector<unsigned>> requests;
  for (Thread& thread : warp) {
    std::map<int, int> visits;
    for (const auto [line, offset, bytes] : thread.accesses) {
      const int group = thread.index % kLanes * static_cast<int>(std::max(bytes, 4U)) / 128;
      auto& words = requests[{line, visits[line]++, group}];
      words.reserve(kBanks);
      for (unsigned word = offset / 4; word * 4 < offset + bytes; ++word) words.push_back(word);
    }
    thread.accesses.clear();
  }
  for (auto& [key, words] : requests) {
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
    int depths[kBanks] = {}, deepest = 0;
    for (const unsigned word : words) deepest = std::max(deepest, ++depths[word % kBanks]);
    machine().counts.shared_wavefronts += deepest;
    machine().counts.bank_conflicts += deepest - 1;
  }
}

// Until every lane is at a barrier or has finished.
void run_warp(std::span<Thread> warp, unsigned lane_order) {
  Thread* first = nullptr;
  for (unsigned i = 0; i < kLanes; ++i) {
    const unsigned lane = i ^ lane_order;
    if (lane >= warp.size() || warp[lane].state == State::finished) continue;
    warp[lane].next = std::exchange(first, &warp[lane]);
  }
  while (first) {
    switch_to(first, running.scheduler);
    if (!running.fault.empty()) return;
    if (running.log_accesses) count_conflicts(warp);
    if (std::ranges::count(warp, State::at_instruction, &Thread::state) == 0) return;
    const auto joined = [&](const Thread& thread) {
      return thread.state == State::at_instruction && thread.instruction == warp[0].instruction;
    };
    if (std::ranges::count_if(warp, joined) != kLanes) {
      running.fault = "not all 32 lanes reached a warp-wide instruction";
      return;
    }
    warp[0].instruction(running.operands);
  }
}

std::vector<int> shuffled(int count, std::minstd_rand& random) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

void run_block(std::span<Thread> threads, std::minstd_rand& random) {
  static auto* const stacks = new std::byte[kMostThreads * kStackBytes];
  std::ranges::fill(running.shared, std::byte{kPoison});
  for (int index = 0; Thread& thread : threads) {
    thread.index = index++;
    thread.state = State::running;
    thread.fiber = context::make_fcontext(stacks + index * kStackBytes, kStackBytes, thread_main);
    thread.copies.clear();
  }
  const auto is_finished = [](const Thread& thread) { return thread.state == State::finished; };
  while (!std::ranges::all_of(threads, is_finished)) {
    for (const int warp : shuffled(ceil_div<int>(threads.size(), kLanes), random)) {
      const auto rest = threads.subspan(warp * kLanes);
      run_warp(rest.first(std::min<std::size_t>(rest.size(), kLanes)), random() % kLanes);
      if (running.fault.empty()) continue;
      ASAN_UNPOISON_MEMORY_REGION(stacks, threads.size() * kStackBytes);
      return;
    }
  }
}

}  // namespace

std::string run_grid(unsigned blocks, unsigned threads, std::size_t shared_bytes,
                     const std::function<void()>& kernel) {
  std::vector<std::byte> shared(shared_bytes);
  std::vector<Thread> fibers(threads);
  std::minstd_rand random(machine().settings.seed);
  running.kernel = &kernel;
  running.shared = shared;
  running.log_accesses = machine().settings.count_bank_conflicts;
  for (const int block : shuffled(static_cast<int>(blocks), random)) {
    running.index = block;
    run_block(fibers, random);
    if (!running.fault.empty()) break;
  }
  return std::exchange(running, {}).fault;
}

namespace ptx {

int thread() { return running.current->index; }
int block() { return running.index; }
void barrier() { yield(State::at_barrier); }
std::byte* shared_memory() { return running.shared.data(); }

void join_warp(Instruction instruction, const Operands& operands) {
  running.current->instruction = instruction;
  running.operands[thread() % kLanes] = operands;
  yield(State::at_instruction);
}

std::byte* access_shared(unsigned offset, unsigned bytes, int line) {
  if (std::size_t{offset} + bytes > running.shared.size()) fault("left its shared memory");
  if ((offset & (bytes - 1)) != 0) fault("made a misaligned access to shared memory");
  if (running.log_accesses) running.current->accesses.push_back({line, offset, bytes});
  return running.shared.data() + offset;
}

// The destination is spoilt at once, and filled only when the copy is waited for.
void copy_async(bool wanted, unsigned to, const std::byte* from, bool valid, int line) {
  if (!wanted) return;
  std::byte* destination = access_shared(to, kCopyBytes, line);
  if (valid && reinterpret_cast<std::uintptr_t>(from) % kCopyBytes != 0) {
    fault("copied from a misaligned address");
  }
  if (valid && space_of(from, kCopyBytes) != Space::device)
    fault("copied from outside any allocation");
  std::memset(destination, kPoison, kCopyBytes);
  Thread& self = *running.current;
  self.copies.push_back({destination, valid ? from : nullptr, self.committed_groups});
}

void commit_copies() { ++running.current->committed_groups; }

void finish_copies(int pending_groups) {
  static constexpr std::byte kZeros[kCopyBytes] = {};
  Thread& self = *running.current;
  auto copy = self.copies.begin();
  for (; copy != self.copies.end() && copy->group < self.committed_groups - pending_groups;
       ++copy) {
    std::memcpy(copy->to, copy->from ? copy->from : kZeros, kCopyBytes);
  }
  self.copies.erase(self.copies.begin(), copy);
}

}  // namespace ptx
}  // namespace seamoon::kernels::cuda::emulator
