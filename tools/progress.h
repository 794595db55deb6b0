#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace seamoon::tools {

// On standard error: a bar with the rate and the time left on a terminal, and plain lines
// otherwise.
class Progress {
 public:
  // `total` is in any unit; `done` of it came before this run. The rate is of what is `counted`.
  Progress(bool quiet, double total, double done = 0, const char* counted = "residues");
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void advance(double amount, std::int64_t count);
  // For work that took no time, and so says nothing of the time left.
  void skip(double amount);
  // A line that stays, above the bar.
  void print(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  void erase();

  bool quiet_, on_terminal_, bar_shown_ = false;
  double total_, done_at_start_, done_;
  const char* counted_;
  std::int64_t count_ = 0;
  Clock::time_point start_ = Clock::now(), last_shown_ = start_;
};

}  // namespace seamoon::tools
