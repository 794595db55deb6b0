#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <future>
#include <sstream>
#include <system_error>

#include "kernels/error.h"
#include "tests/support/scratch.h"

namespace seamoon::testing {

namespace {

double peak_megabytes(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024 / 1e6;
}

}  // namespace

Outcome run_program(std::string program, const std::vector<std::string>& arguments,
                    const Path& folder) {
  std::vector<std::string> words = arguments;
  std::vector<char*> argv{program.data()};
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const Scratch scratch;
  const Path out = scratch / "out", err = scratch / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(error == 0, "cannot run {} in {}: {}", program, folder.string(),
          std::generic_category().message(error));

  // The kernel's own account of a child's peak starts from its parent's, so the child is watched.
  auto ended = std::async(std::launch::async, [child] {
    siginfo_t ignored{};
    waitid(P_PID, child, &ignored, WEXITED | WNOWAIT);
    return std::chrono::steady_clock::now();
  });
  double megabytes = 0;
  while (ended.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
    megabytes = std::max(megabytes, peak_megabytes(child));
  }
  const std::chrono::duration<double> elapsed = ended.get() - start;
  int status = 0;
  require(waitpid(child, &status, 0) == child, "cannot wait for {}", program);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(out),
          read_text(err), elapsed.count(), megabytes};
}

Outcome run_seamoon(const std::vector<std::string>& arguments, const Path& folder) {
  return run_program(std::filesystem::read_symlink("/proc/self/exe").replace_filename("seamoon"),
                     arguments, folder);
}

Tensor read_motion(const Path& path) {
  const std::string text = read_text(path);
  std::istringstream stream(text);
  std::vector<double> values;
  for (double value = 0; stream >> value;) values.push_back(value);
  return Tensor::from(values, {std::ranges::count(text, '\n'), 3});
}

}  // namespace seamoon::testing
