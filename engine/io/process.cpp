#include "engine/io/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "engine/io/broken_pipes.h"
#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

std::string reason_for(int error) { return std::generic_category().message(error); }

// Returns errno, or 0.
int write_without_signal(int descriptor, std::string_view bytes) {
  const BrokenPipesIgnored ignored;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) error = errno;
  }
  return error;
}

// The last few lines that say anything, as one line.
std::string tail_of(std::string_view text) {
  constexpr std::size_t kLines = 5;
  std::vector<std::string_view> lines = lines_of(text);
  std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty(); });
  std::string tail;
  for (const std::string_view line : std::span(lines).last(std::min(kLines, lines.size()))) {
    tail += (tail.empty() ? ": " : " / ") + excerpt(trimmed(line));
  }
  return tail;
}

}  // namespace

void Process::Descriptor::close() {
  if (number >= 0) ::close(std::exchange(number, -1));
}

Process::Process(const Invocation& invocation) : program_(invocation.program) {
  const auto check = [&](int descriptor, std::string_view subject) {
    if (descriptor < 0) fail("cannot run {}: {}: {}", program_, subject, reason_for(errno));
    return descriptor;
  };
  // Opened here, so that a failure to start can only be about the program itself.
  Descriptor source, output, folder;
  const Path output_path = invocation.output.empty() ? "/dev/null" : invocation.output;
  output.number = check(open(output_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                        output_path.string());
  const Path start = invocation.folder.empty() ? "." : invocation.folder;
  folder.number = check(open(start.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), start.string());
  messages_.number = check(memfd_create("messages", MFD_CLOEXEC), "its messages");
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "its input");
  source.number = ends[0];
  input_.number = ends[1];
  if (!invocation.reads_input) input_.close();

  std::vector<std::string> words = invocation.arguments;
  std::vector<char*> argv{program_.data()};
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addfchdir_np(&actions, folder.number);
  posix_spawn_file_actions_adddup2(&actions, source.number, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.number, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number, STDERR_FILENO);
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  require(error != ENOENT || invocation.package.empty(),
          "the program {} is needed, and is not in the PATH; install the package {}", program_,
          invocation.package);
  require(error == 0, "cannot run {}: {}", program_, reason_for(error));
}

Process::~Process() {
  if (status_ >= 0) return;
  kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::write(std::string_view bytes) {
  const int error = write_without_signal(input_.number, bytes);
  if (error == 0) return;
  finish();
  fail("{} did not take all of its input ({}){}", program_, reason_for(error), tail_of(messages()));
}

int Process::wait() {
  input_.close();
  while (status_ < 0) {
    int status = 0;
    if (waitpid(id_, &status, 0) == id_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (errno != EINTR) {
      status_ = 1;  // the number may be another process's by now
      fail("cannot wait for {}: {}", program_, reason_for(errno));
    }
  }
  return status_;
}

void Process::finish() {
  if (wait() != 0) fail("{} failed with status {}{}", program_, status_, tail_of(messages()));
}

std::string Process::messages() const {
  std::string text;
  std::array<char, 16384> buffer{};
  for (ssize_t count = 0;
       (count = pread(messages_.number, buffer.data(), buffer.size(), std::ssize(text))) > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

void run_process(const Invocation& invocation) { Process(invocation).finish(); }

}  // namespace seamoon
