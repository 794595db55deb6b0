// Protein language models: ProstT5, ProtT5 and ESM-2.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "seamoon/language/transformer.h"

namespace seamoon::language {

class Encoder {
 public:
  // `folder` holds config.json and the weights, as Hugging Face publishes them. `precision` is fp32
  // or bf16.
  Encoder(const Path& folder, const Device& device, DType precision);

  [[nodiscard]] const Architecture& architecture() const { return architecture_; }
  [[nodiscard]] Family family() const { return architecture_.family; }
  [[nodiscard]] std::string_view name() const { return name_of(family()); }
  [[nodiscard]] int width() const { return architecture_.width; }

  // For each sequence of L letters, a host tensor [L + 2, width] of fp32: the start token, the
  // residues, the end token. ProtT5 has no start token, and its first row is zero. A result depends
  // on the other sequences by rounding at most. The tensors share one block of memory. One thread
  // at a time may call this.
  [[nodiscard]] std::vector<Tensor> embed(std::span<const std::string> sequences) const;

  // For T5, with no start token even in ProstT5: each sequence's residues [L, width] on the host,
  // in one batch. Its reader gets the maps of its L + 1 tokens, and has finished on return.
  [[nodiscard]] std::vector<Tensor> embed_with_maps(std::span<const std::string> sequences,
                                                    std::span<const MapReader> readers) const;

  // embed() packs neighbouring sequences into batches of up to this many rows. A longer sequence
  // runs whole, by itself.
  static int token_budget(const Device& device);

 private:
  [[nodiscard]] Tensor room_for_results(std::int64_t rows) const;
  void run(const Batch& batch, std::span<const std::int32_t> tokens,
           std::span<const Tensor> results, std::span<const MapReader> readers = {}) const;

  Architecture architecture_;
  Device device_;
  Transformer transformer_;
  mutable kernels::Memory results_;  // of the last embed()
  mutable std::int64_t result_rows_ = 0;
};

}  // namespace seamoon::language
