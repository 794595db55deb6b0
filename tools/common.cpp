#include <algorithm>
#include <cstdio>

#include "engine/cache_folder.h"
#include "engine/self_check.h"
#include "tools/command.h"

namespace seamoon::tools {

Device Common::open_device() const {
  std::string note;
  Device opened =
      seamoon::open_device({device, threads, convolution, tuning, ranks.local_rank()}, &note);
  if (!note.empty()) say(note);
  say(fmt::format(
      "device: {}{}", opened.info().name,
      ranks.count() > 1 ? fmt::format(", on the first of {} ranks", ranks.count()) : ""));
  if (opened.is_gpu() && self_check_once(opened, cache_folder())) {
    say("checked this GPU's kernels against the CPU's");
  }
  return opened;
}

void Common::say(const std::string& line) const {
  if (!quiet) std::fprintf(stderr, "%s\n", line.c_str());
}

ExitStatus report_failures(const std::vector<std::string>& failures) {
  for (std::string failure : failures) {
    // A name or a path may hold what a terminal would obey.
    std::ranges::replace_if(failure, [](unsigned char c) { return c < ' ' && c != '\n'; }, '?');
    std::fprintf(stderr, "seamoon: %s\n", failure.c_str());
  }
  return failures.empty() ? kSuccess : kFailure;
}

}  // namespace seamoon::tools
