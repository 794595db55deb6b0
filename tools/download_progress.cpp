#include "tools/download_progress.h"

#include <memory>
#include <optional>
#include <utility>

#include "tools/progress.h"

namespace seamoon::tools {
namespace {

std::string size_text(std::int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.2f} GB", size / 1e9);
  return size >= 1e6 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.1f} kB", size / 1e3);
}

}  // namespace

DownloadListener download_progress(bool quiet) {
  struct State {
    std::optional<Progress> bar;
    std::int64_t bytes = 0;
  };
  const auto state = std::make_shared<State>();
  return {[=](const std::string& what, std::int64_t total, std::int64_t held) {
            Progress& bar = state->bar.emplace(quiet, total, held, "kB");
            bar.print(fmt::format("downloading {} ({}{})", what,
                                  total > 0 ? size_text(total) + " in all" : "size unknown",
                                  held > 0 ? ", resuming after " + size_text(held) : ""));
            if (total == 0) state->bar.reset();
          },
          [=](std::int64_t bytes) {
            const std::int64_t before = std::exchange(state->bytes, state->bytes + bytes);
            if (state->bar) state->bar->advance(bytes, state->bytes / 1000 - before / 1000);
          },
          [=] { state->bar.reset(); },
          [=](long status, std::int64_t seconds) {
            Progress no_bar(quiet, 0);
            (state->bar ? *state->bar : no_bar)
                .print(fmt::format("the server is busy (status {}): asking again in {} s", status,
                                   seconds));
          }};
}

}  // namespace seamoon::tools
