// What the commands of the `seamoon` program share.
#pragma once

#include <CLI/App.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/open_device.h"
#include "kernels/dtype.h"
#include "kernels/error.h"

namespace seamoon::tools {

enum ExitStatus : std::uint8_t { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

// The flags that every command takes.
struct Common {
  std::string device = "auto";
  std::optional<DType> precision;
  int threads = 0;
  std::string convolution = "own";
  std::string tuning;
  bool quiet = false;

  // Opens the device, and says which it is.
  [[nodiscard]] Device open_device() const;
  // A line on standard error, unless quiet.
  void say(const std::string& line) const;
};

// Lists them on standard error, quiet or not.
ExitStatus report_failures(const std::vector<std::string>& failures);

// A command adds its flags to `command`, and returns what to do once they are parsed.
using Action = std::function<ExitStatus(const Common&)>;

Action predict_command(CLI::App& command);
Action train_command(CLI::App& command);
Action infer_command(CLI::App& command);
Action evaluate_command(CLI::App& command);
Action precompute_from_fasta_command(CLI::App& command);
Action precompute_from_pdb_command(CLI::App& command);
Action precompute_w_gt_command(CLI::App& command);
Action download_command(CLI::App& command);
Action inspect_command(CLI::App& command);
Action convert_command(CLI::App& command);
Action doctor_command(CLI::App& command);
Action demo_command(CLI::App& command);

}  // namespace seamoon::tools
