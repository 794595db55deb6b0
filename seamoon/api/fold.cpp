#include <mutex>

#include "engine/phase.h"
#include "seamoon/api/internal.h"
#include "seamoon/ember3d/folder.h"
#include "seamoon/hub/fold_models.h"

namespace seamoon::api {

struct Folder::State {
  // The encoder comes first, so that the network knows what memory is left.
  State(const FoldModel& files, const Device& device, DType precision)
      : encoder(files.encoder, device, precision), network(files.weights, device, precision) {
    ember3d::Folder::check_encoder(network.inputs(), encoder.architecture());
  }

  language::Encoder encoder;
  ember3d::Folder network;
  std::mutex mutex;
};

Folder load_folder(const std::string& weights, const std::string& encoder,
                   const Resources& resources, const Device& opened) {
  const Phase phase("load");
  return Folder(std::make_shared<Folder::State>(find_fold_model({weights, encoder}),
                                                as_guest(opened, resources),
                                                type_of(resources.precision)));
}

Folder::Folder(const std::string& weights, const std::string& encoder, const Resources& resources)
    : Folder(load_folder(weights, encoder, resources, open(resources))) {}

Folder::Folder(std::shared_ptr<State> state) : state_(std::move(state)) {}

void Folder::fold(const std::string& sequence, float* backbone, float* plddt,
                  float* distances) const {
  const Phase phase("fold");
  const ember3d::Request request{
      backbone != nullptr || plddt != nullptr,
      distances != nullptr ? ember3d::Pairwise::distances : ember3d::Pairwise::none};
  require(request.coordinates || distances != nullptr, "the results must not all be null");
  const std::scoped_lock lock(state_->mutex);
  const ember3d::Folded folded = state_->network.fold(sequence, state_->encoder, request);
  if (backbone != nullptr) std::ranges::copy(folded.xyz.values<float>(), backbone);
  if (plddt != nullptr) std::ranges::copy(folded.plddt.values<float>(), plddt);
  if (distances != nullptr) std::ranges::copy(folded.distance_map.values<float>(), distances);
}

}  // namespace seamoon::api
