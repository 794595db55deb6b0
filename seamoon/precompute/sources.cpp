#include "seamoon/precompute/sources.h"

#include "seamoon/data/collection.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/data/sharing.h"
#include "seamoon/hub/models.h"
#include "seamoon/proteins/names.h"

namespace seamoon {

PrecomputeJob job_for_proteins(const std::vector<Protein>& proteins,
                               NeedsStructure needs_structure) {
  const auto make = [&proteins, needs_structure](std::size_t index) {
    const Protein& protein = proteins[index];
    require(protein.structure || needs_structure == NeedsStructure::no, "{} has no structure",
            protein.source.string());
    return sample_of(protein);
  };
  const auto length_of = [&proteins](std::size_t index) {
    return std::ssize(proteins[index].sequence);
  };
  return {names_of(proteins), make, length_of, {}};
}

PrecomputeJob job_for_collections(const std::vector<std::string>& names,
                                  const CollectionFolders& folders, int least_motions) {
  const auto read = [names, folders](std::size_t index) {
    return read_collection(names[index], folders.binaries, folders.alignments);
  };
  const auto make = [=](std::size_t index) { return ground_truth(read(index), least_motions); };
  const auto length_of = [=](std::size_t index) {
    return std::ranges::count_if(read(index).reference_row, [](char c) { return c != '-'; });
  };
  return {names, make, length_of, {}};
}

std::unique_ptr<language::Encoder> open_encoder(const EncoderChoice& choice, const Device& device,
                                                DType precision, const DownloadListener& listener,
                                                PrecomputeJob& job) {
  const std::string model = choice.model.empty() ? ModelConfig{}.embedding_model : choice.model;
  Path folder;
  first_rank_first(job.ranks, [&] {
    folder = find_encoder(choice.encoder.empty() ? model : choice.encoder, listener);
  });
  const std::string_view held = embedding_model_of(language::read_architecture(folder).family);
  require(choice.model.empty() || held == model, "{}: this is {}, not {}", folder.string(), held,
          model);
  job.origin = fmt::format("{}{}", name_of(precision), encoder_stamp(folder));
  job.batch_rows = language::Encoder::token_budget(device);
  return std::make_unique<language::Encoder>(folder, device, precision);
}

}  // namespace seamoon
