#include "tools/folding.h"

#include "engine/io/text.h"
#include "seamoon/data/sharing.h"
#include "tools/download_progress.h"
#include "tools/failures.h"

namespace seamoon::tools {

void add_model_flags(CLI::App& command, FoldChoice& choice) {
  command.add_option("-m,--model", choice.weights,
                     "A weights file, EMBER3D or EMBER3D_ProstT5; else the one for the encoder");
  const auto add_folder = [&](const char* name, Path& folder, const char* help) {
    return command.add_option_function<std::string>(
        name, [&folder](const std::string& text) { folder = text; }, help);
  };
  add_folder("--encoder", choice.encoder, "ProtT5's or ProstT5's folder; else it is downloaded")
      ->excludes(add_folder("--t5-dir", choice.t5_dir,
                            "The same, or a Hugging Face cache to look in first"));
  command.add_flag("--prostt5", choice.prost_t5, "Use ProstT5 and its checkpoint, not ProtT5");
}

ember3d::Source open_source(const FoldChoice& choice, const Device& device, const Common& common) {
  FoldModel model;
  first_rank_first(common.ranks,
                   [&] { model = find_fold_model(choice, download_progress(common.quiet)); });
  return ember3d::encoder_source(model.weights, model.encoder, device,
                                 common.precision.value_or(DType::f32));
}

CLI::Option* FoldFlags::add_to(CLI::App& command) {
  CLI::Option* option = command.add_option(
      "inputs,-i,--input", inputs, "FASTA files; also CSV, PDB or mmCIF files, folders or lists");
  command
      .add_option("-o,--output_dir,--output-dir", output, "A run that was stopped here continues")
      ->required();
  add_model_flags(command, model);
  command.add_flag_callback("--no-pdb", [this] { outputs.pdb = false; }, "Write no PDB files");
  command.add_flag_callback(
      "--no-distance-map", [this] { outputs.image = false; }, "Write no pictures of distances");
  command.add_flag("--save-distance-array", outputs.distance_array, "Write distances as .npy");
  return option;
}

ProteinRecords FoldFlags::read_inputs(const Common& common) const {
  ProteinRecords records = read_proteins({inputs.begin(), inputs.end()});
  ember3d::keep_foldable(records);
  report_failures(records.failures, common.ranks);
  require(!records.proteins.empty(), "the inputs hold no protein to fold");
  return records;
}

FoldProgress::FoldProgress(ember3d::Job& job, const std::vector<Protein>& proteins,
                           std::int64_t (*cost)(std::size_t), const Common& common)
    : common_(common), folder_(job.folder) {
  double total = 0;
  for (const Protein& protein : proteins) total += cost(protein.sequence.size());
  bar_ = std::make_unique<Progress>(common.quiet, total);
  Progress& bar = *bar_;
  // The first rank's share stands for all, and may be a little more than the mean.
  job.progress = [&bar, ranks = job.ranks.count(), left = total](std::int64_t passed,
                                                                 int residues) mutable {
    const double amount = std::min<double>(left, passed * ranks);
    left -= amount;
    residues > 0 && amount > 0 ? bar.advance(amount, residues * ranks) : bar.skip(amount);
  };
  job.started = [&bar, &proteins](std::size_t index) {
    bar.print(
        fmt::format("{} of {}: {}", index + 1, proteins.size(), excerpt(proteins[index].name)));
  };
}

ExitStatus FoldProgress::finish(const ember3d::Summary& summary, const ProteinRecords& records) {
  bar_.reset();
  std::vector<std::string> failures = summary.failures;
  const std::size_t done = std::erase(failures, "");
  if (summary.reused > 0) common_.say(fmt::format("{} kept from an earlier run", summary.reused));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start_;
  common_.say(fmt::format("{} of {} records in {:.1f} s: see {}", done,
                          records.proteins.size() + records.failures.size(), taken.count(),
                          folder_.string()));
  if (!summary.remark.empty()) common_.say(summary.remark);
  report_failures(failures, common_.ranks);
  return failures.empty() && records.failures.empty() ? kSuccess : kFailure;
}

}  // namespace seamoon::tools
