#pragma once

#include <csignal>

namespace seamoon {

// Writing to a pipe or a socket that nobody reads raises SIGPIPE. Until the end of the scope this
// thread holds it back, and then takes it, so the host program's own handling stays as it is.
class BrokenPipesIgnored {
 public:
  BrokenPipesIgnored() {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signal_, &before_);
  }
  BrokenPipesIgnored(const BrokenPipesIgnored&) = delete;
  BrokenPipesIgnored& operator=(const BrokenPipesIgnored&) = delete;
  ~BrokenPipesIgnored() {
    const timespec at_once{};
    sigtimedwait(&signal_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t signal_{}, before_{};
};

}  // namespace seamoon
