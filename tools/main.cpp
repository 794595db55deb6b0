#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "kernels/cpu/parallel.h"
#include "tools/command.h"
#include "tools/launch.h"

namespace seamoon::tools {
namespace {

constexpr const char* kTopicTitles[] = {"Predicting", "Making data sets", "Training and scoring",
                                        "Files and hardware"};

// In the order of the help.
std::map<std::pair<Topic, std::string>, Command>& all_commands() {
  static std::map<std::pair<Topic, std::string>, Command> commands;
  return commands;
}

void add_common_flags(CLI::App& command, Common& common, bool& alone) {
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
  flags.add_flag("--alone", alone, "Under mpirun or srun, run as if by itself and without MPI");
  command.add_flag("--quiet", common.quiet, "No progress or messages, only results and errors");
}

// What the command is to do, without the flags that say on which device.
std::string job_of(const CLI::App& command) {
  std::string job = std::filesystem::weakly_canonical(".").string() + '\0' + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& value : option->results()) job += '\0' + option->get_name() + value;
  }
  return job;
}

// A launcher gives standard input to one rank, and the shell's `<(...)` to none.
void require_no_pipes(const CLI::App& command) {
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& value : option->results()) {
      std::error_code absent;
      require(!value.starts_with("/dev/fd/") && value != "/dev/stdin" &&
                  !std::filesystem::is_fifo(value, absent),
              "{} is a pipe, which only one rank could read; save the input to a file", value);
    }
  }
}

struct Defined {
  Action action;
  bool spreads;
};

ExitStatus act(const Defined& defined, Common common) {
  if (common.threads == 0) common.threads = kernels::cpu::available_threads();
  const ExitStatus status = defined.action(common);
  require(std::fflush(stdout) == 0, "cannot write to standard output");
  return status;
}

// Ranks that were given different jobs are a task farm. An exception would abort them all.
ExitStatus run_own_job(const Ranks& ranks, const Defined& defined, const Common& common) {
  if (ranks.is_first())
    common.say("the ranks were given different commands, so each runs by itself");
  try {
    return act(defined, common);
  } catch (const std::exception& error) {
    return report_failures({fmt::format("rank {}: {}", ranks.rank(), error.what())});
  }
}

ExitStatus run_on(const Ranks& ranks, const CLI::App& command, const Defined& defined,
                  Common common) {
  if (ranks.count() == 1) return act(defined, common);
  const auto jobs = ranks.gather(job_of(command));
  if (std::ranges::count(jobs, jobs.front()) < ranks.count())
    return run_own_job(ranks, defined, common);
  common.quiet |= !ranks.is_first();
  if (!defined.spreads) {
    common.say(fmt::format("{} runs on the first of the {} ranks only", command.get_name(),
                           ranks.count()));
    return ranks.is_first() ? act(defined, common) : kSuccess;
  }
  require_no_pipes(command);
  common.ranks = ranks;
  const int share = share_of_threads(ranks);
  if (common.threads == 0) common.threads = share;
  return act(defined, common);
}

int run(int argc, char** argv) {
  CLI::App program("Predicts a protein's motions from its sequence.", "seamoon");
  program.set_version_flag("--version", SEAMOON_VERSION);
  program.require_subcommand(1);
  program.option_defaults()->always_capture_default();

  Common common;
  bool alone = false;
  std::map<const CLI::App*, Defined> actions;
  for (const auto& [key, entry] : all_commands()) {
    CLI::App& command = *program.add_subcommand(entry.name, entry.summary);
    command.group(kTopicTitles[static_cast<int>(entry.topic)]);
    command.footer(fmt::format("Example:\n  seamoon {} {}", entry.name, entry.example));
    actions[&command] = {entry.define(command), entry.spreads};
    add_common_flags(command, common, alone);
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && program.get_subcommands().empty()) {
      if (argc > 1) report_failures({fmt::format("'{}' is not a command\n", argv[1])});
      fmt::print(stderr, "{}", program.help());
      return kWrongUsage;
    }
    return program.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  const CLI::App& command = *program.get_subcommands().front();
  const auto work = [&](const Ranks& ranks) {
    return run_on(ranks, command, actions.at(&command), common);
  };
  return alone ? work({}) : with_ranks(work);
}

}  // namespace

Offer::Offer(std::initializer_list<Command> commands) noexcept {
  for (const Command& command : commands) all_commands()[{command.topic, command.name}] = command;
}

}  // namespace seamoon::tools

int main(int argc, char** argv) {
  try {
    return seamoon::tools::run(argc, argv);
  } catch (const std::exception& error) {
    return seamoon::tools::report_failures({error.what()});
  }
}
