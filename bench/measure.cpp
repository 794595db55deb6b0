#include "bench/measure.h"

#include <algorithm>
#include <chrono>

#include "kernels/error.h"

namespace seamoon::bench {

double wall_seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Timing repeat(double seconds, const std::function<double()>& once) {
  once();
  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || spent < seconds;) {
    spent += wall_seconds([&] { times.push_back(once()); });
  }
  std::ranges::sort(times);
  const auto quartile = [&](std::size_t q) {
    const std::size_t at = q * (times.size() - 1);
    return (times[at / 4] + times[(at + 3) / 4]) / 2;
  };
  return {quartile(2), (quartile(3) - quartile(1)) / quartile(2)};
}

Timing time_kernels(const Settings& settings, const std::function<void()>& work) {
  const Device& device = settings.device;
  kernels::cuda::Gpu* gpu = gpu_of(device);
  const int launches = gpu != nullptr && settings.seconds > 0 ? 20 : 1;
  std::function<void()> launch = [&] {
    for (int i = 0; i < launches; ++i) device.with_arena(work);
  };
  if (gpu == nullptr) return repeat(settings.seconds, [&] { return wall_seconds(launch); });
  device.with_arena(work);  // grows the arena, and loads what the work needs
  launch = gpu->capture(launch).replay;
  return repeat(settings.seconds, [&] { return gpu->time(launch) / launches; });
}

void race(const Settings& settings, const std::vector<kernels::cuda::LibraryCall>& calls,
          Result& result) {
  Settings brief = settings;
  brief.seconds /= static_cast<double>(std::max<std::size_t>(calls.size(), 1));
  for (const auto& [name, run] : calls) {
    const double seconds = time_kernels(brief, run).seconds;
    if (result.library.empty() || seconds < result.library_seconds) {
      result.library = name;
      result.library_seconds = seconds;
    }
  }
}

kernels::cuda::Gpu* gpu_of(const Device& device) {
  return dynamic_cast<kernels::cuda::Gpu*>(&device.backend());
}

void require_right(std::string_view what, double error, double tolerance) {
  require(error <= tolerance, "{} is wrong: its error is {:.3g}, above {:.3g}", what, error,
          tolerance);
}

}  // namespace seamoon::bench
