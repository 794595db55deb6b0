#include "tests/support/ranks.h"

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>

#include "kernels/cuda/backend.h"
#include "kernels/error.h"

namespace seamoon::testing {
namespace {

constexpr const char* kMpirun = "/usr/bin/mpirun";

struct Meeting {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> brought, complete;
  std::size_t arrived = 0, round = 0;
  bool someone_left = false;
};

class ThreadTransport final : public Ranks::Transport {
 public:
  ThreadTransport(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  void sum(std::span<float> values) override { reduce(values, 's', std::plus()); }
  void sum(std::span<double> values) override { reduce(values, 'd', std::plus()); }
  void least(std::span<std::int64_t> values) override { reduce(values, 'l', std::ranges::min); }

  void gather(std::string_view bytes, std::span<const int> /*sizes*/, std::span<const int> starts,
              char* all) override {
    const auto parts = exchange('g', bytes);
    for (std::size_t i = 0; i < parts.size(); ++i) std::ranges::copy(parts[i], all + starts[i]);
  }

 private:
  std::vector<std::string> exchange(char kind, std::string_view bytes) {
    std::unique_lock lock(meeting_.mutex);
    const std::size_t round = meeting_.round;
    meeting_.brought[rank_] = kind + std::string(bytes);
    if (++meeting_.arrived == meeting_.brought.size()) {
      meeting_.complete = meeting_.brought;
      meeting_.arrived = 0;
      ++meeting_.round;
      meeting_.changed.notify_all();
    }
    meeting_.changed.wait(lock, [&] { return meeting_.round != round || meeting_.someone_left; });
    require(meeting_.round != round, "left waiting");
    std::vector<std::string> parts = meeting_.complete;
    for (std::string& part : parts) {
      require(part.front() == kind, "the ranks made different collective calls");
      part.erase(0, 1);
    }
    return parts;
  }

  template <class Value, class Combine>
  void reduce(std::span<Value> values, char kind, Combine combine) {
    const auto parts =
        exchange(kind, {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    for (const std::string& part : parts) {
      require(part.size() == values.size_bytes(), "the ranks made different collective calls");
      for (std::size_t i = 0; i < values.size(); ++i) {
        Value value = 0;
        std::memcpy(&value, &part[i * sizeof value], sizeof value);
        values[i] = &part == parts.data() ? value : combine(values[i], value);
      }
    }
  }

  Meeting& meeting_;
  int rank_;
};

}  // namespace

std::vector<std::string> errors_on_ranks(int count, const std::function<void(const Ranks&)>& work) {
  Meeting meeting;
  meeting.brought.resize(count);
  std::vector<std::string> errors(count);
  std::vector<std::jthread> threads(count);
  for (int rank = 0; rank < count; ++rank) {
    threads[rank] = std::jthread([&, rank] {
      const Ranks ranks({rank, count, rank, 0}, std::make_shared<ThreadTransport>(meeting, rank));
      errors[rank] = error_of([&] { work(ranks); });
      const std::scoped_lock lock(meeting.mutex);
      meeting.someone_left = true;
      meeting.changed.notify_all();
    });
  }
  threads.clear();
  return errors;
}

void on_ranks(int count, const std::function<void(const Ranks&)>& work) {
  EXPECT_EQ(errors_on_ranks(count, work), std::vector<std::string>(count));
}

std::string why_no_nccl(const Device& device) {
  const auto& gpu = dynamic_cast<const kernels::cuda::Gpu&>(device.backend());
  return error_of([&] { static_cast<void>(gpu.prepare_group(false)); });
}

void EverySharedBackend::SetUp() {
  EveryBackend::SetUp();
  if (!is_emulated() || IsSkipped() || HasFatalFailure()) return;
  const std::string reason = why_no_nccl(device());
  if (!reason.empty()) GTEST_SKIP() << reason;
}

INSTANTIATE_TEST_SUITE_P(, EverySharedBackend,
                         ::testing::Values("baseline", "avx2", "avx512", "avx512_bf16", "emulated"),
                         [](const auto& backend) { return backend.param; });

bool has_mpirun() {
  // Nothing here initialises MPI, so a build that has it complains of that.
  static const bool has =
      error_of([] { mpi_ranks(0); }).find("MPI_Init") != std::string::npos &&
      std::filesystem::exists(kMpirun) &&
      run_program(kMpirun, {"-V"}, ".").out.find("Open MPI") != std::string::npos;
  return has;
}

std::vector<std::string> mpirun_command(int count) {
  std::vector<std::string> words{kMpirun, "--allow-run-as-root", "--oversubscribe"};
  words.insert(words.end(), {"--bind-to", "none", "-n", std::to_string(count)});
  for (const auto& [name, value] : {std::pair{"pml", "ob1"},
                                    {"btl", "self,vader"},
                                    {"btl_vader_single_copy_mechanism", "none"},
                                    {"oob_tcp_if_include", "lo"},
                                    {"odls_base_sigkill_timeout", "0"},
                                    {"mpi_yield_when_idle", "1"}}) {
    words.insert(words.end(), {"--mca", name, value});
  }
  return words;
}

Outcome run_seamoon_on_ranks(int count, const std::vector<std::string>& arguments,
                             const Path& folder) {
  std::vector<std::string> words = mpirun_command(count);
  words.push_back(std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon"));
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_program(words.front(), {words.begin() + 1, words.end()}, folder);
}

}  // namespace seamoon::testing
