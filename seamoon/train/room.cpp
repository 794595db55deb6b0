#include "seamoon/train/room.h"

#include <algorithm>
#include <numeric>

#include "engine/footprint.h"
#include "kernels/cuda/backend.h"
#include "seamoon/train/step.h"

namespace seamoon {
namespace {

void prepare_to_train(const Config& config, const StepSizes& sizes, const Device& device) {
  int proteins = config.training.batch_size;
  // A GPU's rank takes the memory of the whole batch. A CPU's uses only the pages of its share.
  if (!device.is_gpu()) proteins = std::min(proteins, proteins / sizes.ranks + 1);
  const auto batch = sizes.rows.first(std::min<std::size_t>(proteins, sizes.rows.size()));
  const Network network(config.model, device);
  const Optimiser optimiser(config.training.optimiser, network.parameters(), 0);
  const Step step(network, &optimiser, Tables::empty(1, config.model, sizes.stored, device), config,
                  sizes.precision,
                  {1, static_cast<int>(batch.size()), std::reduce(batch.begin(), batch.end())});
}

}  // namespace

std::size_t spare_bytes(const Device& device, const Ranks& ranks) {
  // Not the ordinal: a launcher may show each rank its card as cuda:0.
  const auto* gpu = dynamic_cast<const kernels::cuda::Gpu*>(&device.backend());
  const std::string memory = fmt::format("{} {}", ranks.node(), gpu != nullptr ? gpu->uuid() : "");
  const auto sharers = static_cast<std::size_t>(std::ranges::count(ranks.gather(memory), memory));
  // All have opened their devices by now, and none takes its part before all have looked.
  const std::size_t share = device.backend().free_bytes() / sharers;
  ranks.barrier();
  return share - std::min(share / 2, std::max(share / 10, std::size_t{1} << 30U));
}

std::size_t bytes_for_steps(std::span<const Config> runs, const StepSizes& sizes,
                            const Device& device) {
  return footprint(device, [&](const Device& stand_in) {
    for (const Config& config : runs) {
      try {
        prepare_to_train(config, sizes, stand_in);
      } catch (const std::exception&) {
        continue;  // it fails again when its turn comes, and must not stop the others
      }
    }
  });
}

}  // namespace seamoon
