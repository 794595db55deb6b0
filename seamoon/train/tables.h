#pragma once

#include <cstdint>

#include "engine/tensor.h"
#include "seamoon/config.h"
#include "seamoon/data/sample.h"

namespace seamoon {

// Training samples end to end, L + 2 rows each.
struct Tables {
  Tensor embeddings;  // [rows, padded width]
  Tensor motions;     // fp32 fields
  Tensor sites;       // kernels::Site

  enum class Place : std::uint8_t { device, staging };
  static Tables empty(std::int64_t rows, const ModelConfig& model, DType embedding_type,
                      const Device& device, Place place = Place::device);
  static std::size_t bytes_per_row(const ModelConfig& model, DType embedding_type);

  [[nodiscard]] Tables slice(std::int64_t first, std::int64_t count) const;
  // The same memory, used through another stream.
  [[nodiscard]] Tables on(const Device& stream) const;
  void copy_from(const Tables& source) const;

  // Fills host tables of exactly this sample's rows, with its first `count` motions.
  void fill(const Sample& sample, int count) const;
};

}  // namespace seamoon
