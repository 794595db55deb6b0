#include "seamoon/train/demo.h"

#include <cmath>
#include <cstdio>
#include <memory>

#include "seamoon/evaluate/scores.h"
#include "seamoon/train/train.h"
#include "tools/command.h"

namespace seamoon::tools {
namespace {

void print_heading() {
  fmt::print(
      "The data are synthetic: two-domain chains with hinge motions, and embeddings that carry\n"
      "those motions under noise. They show that training works, and say nothing about real "
      "proteins.\n\n"
      "Training the full network on {} proteins. NSSE of {} unseen ones (success is below {}):\n\n"
      "{:>7}  {:47}  successes\n",
      kDemoTraining, kDemoUnseen, kSuccessNsse, "epoch", "mean best NSSE");
}

void print_row(const DemoScore& score) {
  fmt::print("{:>7}  {:.3f}  {:40}  {:2} of {}\n", score.label, score.mean_nsse,
             std::string(std::lround(40 * score.mean_nsse), '#'), score.successes, kDemoUnseen);
  std::fflush(stdout);
}

ExitStatus run(const Path& folder, const Common& common) {
  const Device device = common.open_device();
  const DType precision = common.precision.value_or(default_training_precision(device));
  const DemoFiles files = run_demo({folder, precision, print_heading, print_row}, device);
  fmt::print("\nTo go on from here:\n  seamoon evaluate -m {} -l {} -p {} -o {}\n",
             files.weights.string(), files.list.string(), files.samples.string(),
             (folder / "scores").string());
  return kSuccess;
}

Action demo_command(CLI::App& command) {
  const auto folder = std::make_shared<std::string>("demo");
  command.add_option("-o,--output-path", *folder, "A new folder for the data and the run");
  return [folder](const Common& common) { return run(*folder, common); };
}

const Offer kOffer{
    {Topic::training, "demo", "Train and score on synthetic proteins", "-o demo", demo_command}};

}  // namespace
}  // namespace seamoon::tools
