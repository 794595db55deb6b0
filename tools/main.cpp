#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <map>
#include <utility>
#include <vector>

#include "tools/command.h"

namespace seamoon::tools {
namespace {

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  Action (*define)(CLI::App&);
};

const std::vector<Command> kCommands = {
    {"predict", "Predict motions from sequences or structures", "proteins.fasta -o out",
     predict_command},
    {"train", "Train a network",
     "-c configs/ProstT5_5ref.json -o run --set Training_Configuration.nb_epochs=50",
     train_command},
    {"infer", "Predict motions from samples",
     "-m run/best.safetensors -l test.txt -p samples -o prediction", infer_command},
    {"evaluate", "Predict motions, and score them against the true ones",
     "-m run/best.safetensors -l test.txt -p samples -o scores", evaluate_command},
    {"demo", "Train and score on synthetic proteins", "-o demo", demo_command},
    {"precompute-from-fasta", "Make samples from sequences", "-i proteins.fasta -o samples",
     precompute_from_fasta_command},
    {"precompute-from-pdb", "Make samples from structures", "-i 1ake.cif -o samples",
     precompute_from_pdb_command},
    {"precompute-w-gt", "Make samples with true motions from DANCE's collections",
     "-p names.txt -b bin_dance -a aln_dance -o samples", precompute_w_gt_command},
    {"download", "Put published weights, a language model or the example data into the cache",
     "ProstT5_5ref ProstT5-encoder", download_command},
    {"inspect", "Say what a file holds", "run/best.safetensors", inspect_command},
    {"convert", "Convert weights or a sample between .pt and .safetensors",
     "run/best.safetensors run/best.pt", convert_command},
    {"doctor", "Say what hardware was found, and check a GPU's kernels against the CPU", "-d cuda",
     doctor_command},
};

void add_common_flags(CLI::App& command, Common& common) {
  const CLI::Validator device_name(
      [](const std::string& name) {
        return is_device_name(name) ? "" : "'" + name + "' is not auto, cpu, cuda or cuda:N";
      },
      "");
  const auto set_precision = [&](const std::string& name) {
    common.precision = name == "bf16" ? DType::bf16 : DType::f32;
  };
  CLI::App& flags = *command.add_option_group("Device");
  flags.add_option("-d,--device", common.device, "auto, cpu, cuda or cuda:N")->check(device_name);
  flags
      .add_option_function<std::string>("--precision", set_precision,
                                        "Inference: fp32. Training: bf16 where the hardware has it")
      ->check(CLI::IsMember({"fp32", "bf16"}, CLI::ignore_case).description(""))
      ->transform([](const std::string& name) { return CLI::detail::to_lower(name); })
      ->type_name("fp32|bf16");
  flags.add_option("--threads", common.threads, "CPU threads; 0 is all")
      ->check(CLI::Range(0, 4096));
  flags.add_option("--convolution", common.convolution, "Whose GPU convolutions to use")
      ->check(CLI::IsMember({"own", "cudnn", "cublas"}));
  flags.add_option("--tuning", common.tuning, "A table from seamoon-bench --tune");
  command.add_flag("--quiet", common.quiet, "No progress or messages, only results and errors");
}

int run(int argc, char** argv) {
  CLI::App program("Predicts a protein's motions from its sequence's embedding.", "seamoon");
  program.set_version_flag("--version", SEAMOON_VERSION);
  program.require_subcommand(1);
  program.option_defaults()->always_capture_default();

  Common common;
  std::map<const CLI::App*, Action> actions;
  for (const Command& entry : kCommands) {
    CLI::App& command = *program.add_subcommand(entry.name, entry.summary);
    command.footer(fmt::format("Example:\n  seamoon {} {}", entry.name, entry.example));
    actions[&command] = entry.define(command);
    add_common_flags(command, common);
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  const ExitStatus status = actions.at(program.get_subcommands().front())(common);
  require(std::fflush(stdout) == 0, "cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace seamoon::tools

int main(int argc, char** argv) {
  try {
    return seamoon::tools::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "seamoon: %s\n", error.what());
    return seamoon::tools::kFailure;
  }
}
