// What the commands that run EMBER3D share.
#pragma once

#include <memory>

#include "seamoon/ember3d/results/fold_files.h"
#include "seamoon/hub/fold_models.h"
#include "tools/command.h"
#include "tools/progress.h"

namespace seamoon::tools {

// -m, --encoder, --t5-dir and --prostt5.
void add_model_flags(CLI::App& command, FoldChoice& choice);

// Downloads what is missing. Collective.
ember3d::Source open_source(const FoldChoice& choice, const Device& device, const Common& common);

// The flags of `fold` and `mutate`.
struct FoldFlags {
  std::vector<std::string> inputs;
  std::string output;
  FoldChoice model;
  ember3d::Outputs outputs;

  // Returns the option for the inputs.
  CLI::Option* add_to(CLI::App& command);
  // Those that cannot be folded are listed at once, since the run may take hours.
  [[nodiscard]] ProteinRecords read_inputs(const Common& common) const;
};

// Shows a job's progress. `cost` is that of a protein's length.
class FoldProgress {
 public:
  // `job` is told to report here.
  FoldProgress(ember3d::Job& job, const std::vector<Protein>& proteins,
               std::int64_t (*cost)(std::size_t), const Common& common);

  void say(const std::string& line) { bar_->print(line); }
  // Says what was done, and lists the failures.
  ExitStatus finish(const ember3d::Summary& summary, const ProteinRecords& records);

 private:
  const Common& common_;
  Path folder_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::unique_ptr<Progress> bar_;
};

}  // namespace seamoon::tools
