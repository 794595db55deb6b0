#include "seamoon/train/tables.h"

#include <cmath>
#include <cstring>

#include "engine/ops/gather.h"
#include "kernels/math/field_loss.h"

namespace seamoon {

using kernels::kFieldChannels;
using kernels::Site;

Tables Tables::empty(std::int64_t rows, const ModelConfig& model, DType embedding_type,
                     const Device& device, Place place) {
  const auto table = [&](std::int64_t width, DType dtype) {
    if (place == Place::device) return Tensor::empty({rows, width}, dtype, device);
    return Tensor({rows, width}, dtype,
                  device.backend().allocate_staging(rows * width * size_of(dtype)));
  };
  return {table(kernels::padded(model.embedding_width), embedding_type),
          table(kFieldChannels, DType::f32), table(sizeof(Site), DType::u8)};
}

std::size_t Tables::bytes_per_row(const ModelConfig& model, DType embedding_type) {
  return kernels::padded(model.embedding_width) * size_of(embedding_type) +
         kFieldChannels * sizeof(float) + sizeof(Site);
}

Tables Tables::slice(std::int64_t first, std::int64_t count) const {
  return {embeddings.slice(first, count), motions.slice(first, count), sites.slice(first, count)};
}

Tables Tables::on(const Device& stream) const {
  return {embeddings.to(stream), motions.to(stream), sites.to(stream)};
}

void Tables::copy_from(const Tables& source) const {
  embeddings.copy_from(source.embeddings);
  motions.copy_from(source.motions);
  sites.copy_from(source.sites);
}

void Tables::fill(const Sample& sample, int count) const {
  fill_table(embeddings, sample.embedding);
  std::memset(motions.raw(), 0, motions.bytes());
  std::memset(sites.raw(), 0, sites.bytes());

  const auto coverage = sample.coverage.values<double>(),
             reference = sample.reference.values<double>();
  const auto vectors = sample.eigenvectors.values<double>();
  const int length = sample.length(), stored = sample.eigenvectors.extent(1);
  // The torque does not depend on the origin, but its rounding does.
  double centre[3]{};
  for (int i = 0; i < 3 * length; ++i) centre[i % 3] += reference[i] / length;
  const auto counted = static_cast<double>(length - std::ranges::count(coverage, 0.0));

  for (int i = 0, rank = 0; i < length; ++i) {
    if (coverage[i] == 0) continue;
    const auto position = [&](int axis) {
      return static_cast<float>(reference[3 * i + axis] - centre[axis]);
    };
    structs_of<Site>(sites)[kSpecialRows + i] = {
        {position(0), position(1), position(2)},
        static_cast<float>(coverage[i]),
        static_cast<float>(1 - std::abs(2 * rank++ / counted - 1)),
        {}};
    float* row = motions.data<float>() + (kSpecialRows + i) * kFieldChannels;
    for (int c = 0; c < 3 * count; ++c)
      row[c] = static_cast<float>(vectors[(3 * i + c % 3) * stored + c / 3]);
  }
}

}  // namespace seamoon
