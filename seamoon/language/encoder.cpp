#include "seamoon/language/encoder.h"

#include <algorithm>

#include "seamoon/language/checkpoint.h"

namespace seamoon::language {

// A stream of its own gives the encoder an arena of its own, which goes when it does.
Encoder::Encoder(const Path& folder, const Device& device, DType precision)
    : architecture_(read_architecture(folder)),
      device_(device.new_stream(device.info().threads)),
      transformer_([&] {
        const TensorMap tensors = map_checkpoint(folder);
        return about(folder.string(),
                     [&] { return load_transformer(architecture_, tensors, device_, precision); });
      }()) {}

int Encoder::token_budget(const Device& device) { return device.is_gpu() ? 16384 : 2048; }

// The last call's block serves again once its tensors are gone, because the system clears each
// fresh page.
Tensor Encoder::room_for_results(std::int64_t rows) const {
  if (results_.use_count() != 1 || rows > result_rows_) {
    results_.reset();
    result_rows_ = rows + rows / 4;  // so that a somewhat larger batch fits
    results_ = Device::host().allocate(result_rows_ * width() * sizeof(float));
  }
  return {{rows, width()}, DType::f32, results_};
}

std::vector<Tensor> Encoder::embed(std::span<const std::string> sequences) const {
  std::int64_t rows = 0, next_row = 0;
  for (const std::string& sequence : sequences) rows += std::ssize(sequence) + 2;
  const Tensor room = room_for_results(rows);
  std::vector<Tensor> results;
  std::vector<std::int32_t> tokens;
  Batch batch(0);
  const auto run_batch = [&] {
    if (!tokens.empty()) run(batch, tokens, results);
    tokens.clear();
    batch.sequences.clear();
  };
  for (const std::string& sequence : sequences) {
    const std::vector<std::int32_t> own = tokenise(sequence, family());
    if (std::ssize(tokens) + std::ssize(own) > token_budget(device_)) run_batch();
    batch.add(static_cast<int>(own.size()), batch.rows(), static_cast<int>(results.size()));
    tokens.insert(tokens.end(), own.begin(), own.end());
    results.push_back(room.slice(next_row, std::ssize(sequence) + 2));
    next_row += results.back().extent(0);
    std::fill_n(results.back().data<float>(), width(), 0.0F);  // for want of a start token
  }
  run_batch();
  return results;
}

std::vector<Tensor> Encoder::embed_with_maps(std::span<const std::string> sequences,
                                             std::span<const MapReader> readers) const {
  require(family() != Family::esm2, "{} does not give its attention maps", name());
  require(readers.size() == sequences.size(), "each sequence needs a reader of its maps");
  std::vector<Tensor> results;
  std::vector<std::int32_t> tokens;
  Batch batch(0);
  for (const std::string& sequence : sequences) {
    const std::vector<std::int32_t> own = tokenise(sequence, Family::prot_t5);
    require(readers[results.size()].room.extent(1) == std::ssize(own),
            "the room for the maps is not for {} tokens", own.size());
    batch.add(static_cast<int>(own.size()), batch.rows(), static_cast<int>(results.size()));
    tokens.insert(tokens.end(), own.begin(), own.end());
    results.push_back(Tensor::empty({std::ssize(own), width()}, DType::f32));
  }
  run(batch, tokens, results, readers);
  for (Tensor& result : results) result = result.slice(0, result.extent(0) - 1);
  return results;
}

// A sequence's id is its place among the results.
void Encoder::run(const Batch& batch, std::span<const std::int32_t> tokens,
                  std::span<const Tensor> results, std::span<const MapReader> readers) const {
  device_.with_arena([&] {
    const Tensor packed =
        transformer_.forward(tokens, Rows(batch, device_), token_budget(device_), readers)
            .to_host();
    require(!find_non_finite(packed), "{} gave values that are not finite: its weights are damaged",
            name());
    for (const kernels::Sequence& sequence : batch.sequences) {
      const Tensor& result = results[sequence.id];
      result.slice(result.extent(0) - sequence.length, sequence.length)
          .copy_from(packed.slice(sequence.first_row, sequence.length));
    }
  });
}

}  // namespace seamoon::language
