#include "engine/step_graphs.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/math/portable.h"

namespace seamoon {

StepGraphs::StepGraphs(Device device, std::function<void(int)> step)
    : device_(std::move(device)), step_(std::move(step)) {}

int StepGraphs::bucket_of(int rows) const {
  if (!device_.is_gpu()) return rows;
  // Sixteen buckets per doubling add 2% of rows on average, and make about 70 graphs in training.
  const auto doubling = static_cast<int>(std::bit_floor(static_cast<unsigned>(rows)));
  return round_up(rows, std::max(doubling / 16, 64));
}

void StepGraphs::reserve(int rows) const {
  device_.rehearse([&] { step_(bucket_of(rows)); });
}

void StepGraphs::queue(int bucket) const {
  device_.with_arena([&] { step_(bucket); });
}

bool StepGraphs::prepare(int rows) {
  const int bucket = bucket_of(rows);
  if (!device_.is_gpu() || graphs_.contains(bucket)) return false;
  reserve(rows);  // nothing may be allocated during capture
  graphs_.emplace(bucket, device_.backend().capture([&] { queue(bucket); }));
  return true;
}

void StepGraphs::run(int rows) {
  if (!device_.is_gpu()) return queue(rows);
  prepare(rows);
  graphs_.at(bucket_of(rows)).replay();
}

std::size_t StepGraphs::nodes() const {
  std::size_t most = 0;
  for (const auto& [bucket, graph] : graphs_) most = std::max(most, graph.nodes);
  return most;
}

}  // namespace seamoon
