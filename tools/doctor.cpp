#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "engine/self_check.h"
#include "kernels/cpu/backend.h"
#include "kernels/cuda/backend.h"
#include "seamoon/ember3d/results/plausibility.h"
#include "tools/folding.h"
#include "tools/optional_parts.h"

namespace seamoon::tools {
namespace {

void print_cpu(int threads) {
  std::vector<std::string_view> sets;
  for (const auto set : kernels::cpu::instruction_sets()) sets.push_back(name_of(set));
  fmt::print("processor: {}\ninstruction sets: {}\n", Device::cpu(threads).info().name,
             fmt::join(sets, ", "));
}

ExitStatus examine_gpu(const Device& device) {
  const auto& gpu = dynamic_cast<const kernels::cuda::Gpu&>(device.backend());
  const kernels::cuda::Card& card = gpu.card();
  fmt::print("GPU: {}, sm_{}, {} SMs, {} of {} MiB free\ndriver: for CUDA {}.{}\n",
             device.info().name, card.capability, card.multiprocessors, gpu.free_bytes() >> 20U,
             card.memory_bytes >> 20U, card.driver / 1000, card.driver % 1000 / 10);
  std::vector<KernelCheck> checks = self_check(device);
  for (const auto& [name, found, detail] : gpu.libraries()) {
    fmt::print("{}: {}{}\n", name, found ? "" : "not available (optional): ", detail);
    if (found && name == "cusolver") checks.push_back(check_svd_against_cusolver(device));
  }
  for (const KernelCheck& check : checks) {
    fmt::print("  {:<6} {:<44} {:.1e} (at most {:.1e})\n", check.passed() ? "ok" : "FAILED",
               check.name, check.error, check.tolerance);
  }
  const auto passed = std::ranges::count_if(checks, &KernelCheck::passed);
  fmt::print("{} of {} checks passed\n", passed, checks.size());
  return passed == std::ssize(checks) ? kSuccess : kFailure;
}

ExitStatus examine_hardware(const Common& common) {
  fmt::print("seamoon {}\n", SEAMOON_VERSION);
  print_cpu(common.threads);
  print_optional_parts();
  if (common.device == "cpu") return kSuccess;
  // Not Common::open_device, which would stop at the first kernel that differs.
  std::string note;
  const Device device =
      open_device({common.device, common.threads, common.convolution, common.tuning}, &note);
  if (device.is_gpu()) return examine_gpu(device);
  fmt::print("GPU: {}\n", note.empty() ? "none (`-d cuda` says why)" : note);
  return kSuccess;
}

ExitStatus examine_ember3d(const FoldChoice& model, const Common& common) {
  const ember3d::Source source = open_source(model, common.open_device(), common);
  const auto measures = ember3d::measure_ubiquitin(source.fold(ember3d::kUbiquitin, {}));
  fmt::print("EMBER3D's ubiquitin, medians:\n");
  for (const ember3d::Measure& measure : measures) {
    fmt::print("  {:<6} {:<47} {:6.2f} ({} to {})\n", measure.passed() ? "ok" : "FAILED",
               measure.name, measure.value, measure.lowest, measure.highest);
  }
  if (std::ranges::all_of(measures, &ember3d::Measure::passed)) return kSuccess;
  fmt::print("This is not ubiquitin. Are these trained weights, with their own encoder?\n");
  return kFailure;
}

Action doctor_command(CLI::App& command) {
  const auto model = std::make_shared<FoldChoice>();
  CLI::Option* folds =
      command.add_flag("--ember3d")
          ->description(
              "Also fold ubiquitin, and check that it looks like a protein. It may download");
  add_model_flags(command, *model);
  for (const char* name : {"--model", "--encoder", "--t5-dir", "--prostt5"}) {
    command.get_option(name)->needs(folds);
  }
  return [model, folds](const Common& common) {
    const ExitStatus status = examine_hardware(common);
    return status == kSuccess && folds->count() > 0 ? examine_ember3d(*model, common) : status;
  };
}

const Offer kOffer{{Topic::housekeeping, "doctor",
                    "Say what hardware and libraries were found, and check a GPU's kernels",
                    "-d cuda", doctor_command}};

}  // namespace
}  // namespace seamoon::tools
