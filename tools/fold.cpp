#include <memory>

#include "seamoon/data/sharing.h"
#include "seamoon/ember3d/results/fold_all.h"
#include "tools/download_progress.h"
#include "tools/folding.h"

namespace seamoon::tools {
namespace {

struct Flags : FoldFlags {
  std::string features;
};

ExitStatus fold_records(const Flags& flags, const ProteinRecords& records, const Common& common,
                        const std::function<ember3d::Source(const Device&)>& source_on) {
  const auto stems = ember3d::prepare_folder(flags.output, records.proteins, common.ranks);
  const ember3d::Source source = source_on(common.open_device());
  ember3d::Job job{flags.output, flags.outputs, common.ranks};
  FoldProgress progress(job, records.proteins, ember3d::cost_of, common);
  return progress.finish(ember3d::fold_all(job, source, records.proteins, stems), records);
}

ExitStatus run(const Flags& flags, const Common& common) {
  if (flags.features.empty()) {
    return fold_records(flags, flags.read_inputs(common), common, [&](const Device& device) {
      return open_source(flags.model, device, common);
    });
  }
  const ember3d::StoredFeatures stored = ember3d::read_features(flags.features);
  const ProteinRecords record{{{stored.path.stem(), stored.sequence, stored.path}}, {}};
  return fold_records(flags, record, common, [&](const Device& device) {
    Path weights;
    first_rank_first(common.ranks, [&] {
      weights = find_fold_weights(flags.model, download_progress(common.quiet));
    });
    return ember3d::features_source(weights, stored, device, common.precision.value_or(DType::f32));
  });
}

Action fold_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  CLI::Option* inputs = flags->add_to(command);
  ember3d::Outputs& outputs = flags->outputs;
  command.add_flag("--output-2d", outputs.distributions,
                   "Write the distance and angle distributions as .npz");
  command.add_flag("--save-tensors", outputs.tensors, "Write every output as .safetensors");
  command
      .add_option("--features", flags->features,
                  "In place of inputs and an encoder: embedding and attention as .safetensors")
      ->excludes(inputs, "--encoder", "--t5-dir");
  command.callback([flags] {
    if (flags->inputs.empty() && flags->features.empty()) {
      throw CLI::RequiredError("--input or --features");
    }
    const ember3d::Request request = flags->outputs.request();
    if (!request.coordinates && request.pairwise == ember3d::Pairwise::none) {
      throw CLI::ValidationError("--no-pdb and --no-distance-map leave nothing to write");
    }
  });
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::predicting, "fold", "Predict backbones from sequences, with EMBER3D",
                    "-i proteins.fasta -o out", fold_command, true}};

}  // namespace
}  // namespace seamoon::tools
