// The weight gradient sums, over the rows, one tensor's value times the other's window. The values
// come from whichever tensor dropout has left sparse, and its zeros are skipped.

#include "kernels/cpu/vector/weight_gradient.h"

#include <numeric>

#include "kernels/cpu/vector/multiply.h"
#include "kernels/cpu/vector/pass.h"
#include "kernels/cpu/vector/survivors.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

// The work is cut by slices of the window's channels, so that a task's sums stay in its cache, and
// by runs of rows if there are more threads than slices. Sums are added in a fixed order.
class WeightGradient {
 public:
  WeightGradient(const ConvShape& conv, const Context& context, std::byte* scratch)
      : mirrored_(conv.output_density > kSparseDensity && conv.input_density <= kSparseDensity),
        sparse_(mirrored_ || conv.output_density <= kSparseDensity),
        shape_{conv.rows,
               mirrored_ ? conv.out : conv.in,
               mirrored_ ? conv.in : conv.out,
               conv.taps,
               mirrored_ ? conv.taps - 1 - conv.left() : conv.left(),
               1,
               uses_pairs(conv.dtype, context)},
        tile_(sparse_ ? CacheTile::for_sparse_rows(shape_) : dense_tile()),
        slice_channels_(tile_.words * (sparse_ ? shape_.per_word() : 1)),
        tiles_(ceil_div(conv.rows, tile_.rows)),
        threads_(context.threads),
        runs_(std::min(threads_ / std::gcd(threads_, tile_.slices), ceil_div(tiles_, 2))),
        dy_width_(padded(conv.out)) {
    Carver sizes, one_tile, carver(scratch);
    carve(sizes);
    if (sparse_) static_cast<void>(Survivors(one_tile, tile_.rows, shape_.out));
    thread_bytes_ = sizes.bytes();
    tile_bytes_ = one_tile.bytes();
    thread_memory_ = carver.take<std::byte>(threads_ * thread_bytes_);
    tile_memory_ = carver.take<std::byte>(tiles_ * tile_bytes_);
    bias_sums_ = carver.take<float>(std::int64_t{tiles_} * dy_width_);
    sums_ = carver.take<float>(runs_ * tile_.slices * task_sums());
    bytes_ = carver.bytes();
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void run(const ConvWeightGradient& kernel) const {
    const Source x{kernel.x, kernel.rows}, dy{{kernel.dy}, kernel.rows};
    const Source &values = mirrored_ ? x : dy, &windows = mirrored_ ? dy : x;
    parallel_for(threads_, tiles_, [&](std::int64_t index, int thread) {
      add_rows(bias_sums_ + index * dy_width_, kernel.dy, tile(index));
      if (!sparse_) return;
      survivors(index).collect(values.input.matrix, tile(index), shape_.out, shape_.pairs,
                               buffers(thread).masks);
    });
    parallel_for(threads_, runs_ * tile_.slices, [&](std::int64_t task, int thread) {
      float* sums = sums_ + task * task_sums();
      std::fill_n(sums, task_sums(), 0.0F);
      const std::int64_t run = task / tile_.slices;
      const Range channels{static_cast<int>(task % tile_.slices) * slice_channels_,
                           slice_channels_};
      for (std::int64_t index = run * tiles_ / runs_; index < (run + 1) * tiles_ / runs_; ++index) {
        if (sparse_) {
          add_sparse(sums, windows, channels, index, buffers(thread));
        } else {
          add_dense(sums, values, windows, channels, tile(index), buffers(thread));
        }
      }
    });
    parallel_for(threads_, ceil_div(shape_.out, kChannelMultiple),
                 [&](std::int64_t group, int /*thread*/) {
                   const auto first = static_cast<int>(group) * kChannelMultiple;
                   for (int c = first; c < std::min(first + kChannelMultiple, shape_.out); ++c)
                     write(kernel.weight_gradient, c);
                 });
    std::fill_n(kernel.bias_gradient, kernel.shape.out, 0.0F);
    for (int index = 0; index < tiles_; ++index) {
      for (int o = 0; o < kernel.shape.out; ++o)
        kernel.bias_gradient[o] += bias_sums_[index * dy_width_ + o];
    }
  }

 private:
  struct Buffers {
    float *windows, *values;
    Masks masks;
  };

  [[nodiscard]] CacheTile dense_tile() const {
    const int words = std::min(padded(shape_.in), shape_.taps == 1 ? 256 : 64);
    return {192, words, ceil_div(padded(shape_.in), words)};
  }
  [[nodiscard]] Range tile(std::int64_t index) const {
    const int first = static_cast<int>(index) * tile_.rows;
    return {first, std::min(tile_.rows, shape_.rows - first)};
  }
  [[nodiscard]] int window_channels() const { return shape_.taps * slice_channels_; }
  [[nodiscard]] std::int64_t task_sums() const {
    return std::int64_t{shape_.out} * window_channels();
  }
  // The extra cache line keeps rows from sharing cache sets. Only windows of one tap can have it.
  [[nodiscard]] int values_stride() const { return padded(shape_.out) + 16; }
  [[nodiscard]] int dense_stride() const { return tile_.words + (shape_.taps == 1 ? 16 : 0); }

  Buffers carve(Carver& scratch) const {
    return {scratch.take<float>((tile_.rows + shape_.taps) * dense_stride()),
            scratch.take<float>(sparse_ ? 0 : tile_.rows * values_stride()),
            Masks(scratch, tile_.rows, padded(shape_.out))};
  }
  [[nodiscard]] Buffers buffers(int thread) const {
    Carver carver(thread_memory_ + thread * thread_bytes_);
    return carve(carver);
  }
  [[nodiscard]] Survivors survivors(std::int64_t index) const {
    Carver carver(tile_memory_ + index * tile_bytes_);
    return {carver, tile_.rows, shape_.out};
  }

  static void add_rows(float* sums, const Matrix& values, Range rows) {
    std::fill_n(sums, values.width, 0.0F);
    for (int row = rows.first; row < rows.end(); ++row) {
      const std::byte* from = values.row(row);
      for (int c = 0; c < values.width; c += kLanes) {
        hn::StoreU(hn::LoadU(kFloat, sums + c) + load(from, values.dtype, c), kFloat, sums + c);
      }
    }
  }

  void add_sparse(float* sums, const Source& windows, Range channels, std::int64_t index,
                  const Buffers& buffers) const {
    const Range rows = tile(index);
    windows.stage(buffers.windows, tile_.words, shape_.word_type(),
                  {rows.first - shape_.left, rows.count + shape_.taps - 1}, channels);
    survivors(index).add_windows(sums, shape_.out, buffers.windows, tile_.words,
                                 shape_.taps * tile_.words, shape_.pairs);
  }

  // Puts the bf16 values `distance` words further on beside the first `count`.
  static void pair_up(float* values, int count, int distance) {
    for (int i = 0; i < count; i += kLanes) {
      const auto low = hn::ShiftRight<16>(hn::BitCast(kBits, hn::LoadU(kFloat, values + i)));
      hn::StoreU(hn::Or(hn::BitCast(kFloat, low), hn::LoadU(kFloat, values + i + distance)), kFloat,
                 values + i);
    }
  }

  void add_dense(float* sums, const Source& values, const Source& windows, Range channels,
                 Range rows, const Buffers& buffers) const {
    // The sum runs over rows, so a pair is a row and the one half a tile later, whatever the tap.
    const int depth = ceil_div(rows.count, shape_.per_word()), count = depth * shape_.per_word();
    values.stage(buffers.values, values_stride(), DType::f32, {rows.first, count},
                 {0, values_stride()});
    windows.stage(buffers.windows, dense_stride(), DType::f32,
                  {rows.first - shape_.left, count + shape_.taps - 1}, channels);
    if (shape_.pairs) {
      pair_up(buffers.values, depth * values_stride(), depth * values_stride());
      pair_up(buffers.windows, (depth + shape_.taps - 1) * dense_stride(), depth * dense_stride());
    }
    multiply({.rows = shape_.out,
              .columns = window_channels(),
              .depth = depth,
              .a = buffers.values,
              .a_row = 1,
              .a_step = values_stride(),
              .b = buffers.windows,
              .b_step = dense_stride(),
              .c = sums,
              .c_row = window_channels(),
              .accumulate = true},
             shape_.pairs);
  }

  // Adds up the runs for one channel of the values, and puts the sums in the filter's order.
  void write(float* gradient, int channel) const {
    const bool shuffled = sparse_ && shape_.pairs;
    const std::int64_t taps = shape_.taps;
    for (int slice = 0; slice < tile_.slices; ++slice) {
      float* sums = sums_ + slice * task_sums() + std::int64_t{channel} * window_channels();
      for (int run = 1; run < runs_; ++run) {
        const float* more = sums + run * tile_.slices * task_sums();
        for (int i = 0; i < window_channels(); ++i) sums[i] += more[i];
      }
      const int first = slice * slice_channels_,
                count = std::min(slice_channels_, shape_.in - first);
      const std::int64_t step = mirrored_ ? taps * shape_.out : 1;
      for (int tap = 0; tap < taps; ++tap) {
        float* to = gradient + first * step +
                    (mirrored_ ? (taps - 1 - tap) * shape_.out + channel
                               : (channel * taps + tap) * shape_.in);
        for (int i = 0; i < count; i += 4) {
          const int column = tap * slice_channels_ + i;
          const float* from = sums + (shuffled ? pair_position(column) : column);
          for (int j = 0; j < std::min(4, count - i); ++j) to[(i + j) * step] = from[j];
        }
      }
    }
  }

  bool mirrored_;  // the values are x's and the windows dy's
  bool sparse_;
  PassShape shape_;  // `out` counts the values' channels, and `in` the windows'
  CacheTile tile_;
  int slice_channels_, tiles_, threads_, runs_, dy_width_;
  std::size_t thread_bytes_, tile_bytes_, bytes_;
  std::byte *thread_memory_, *tile_memory_;
  float* bias_sums_;  // [tiles, dy_width]
  float* sums_;       // [runs, slices, out, window channels]
};

}  // namespace

std::size_t weight_gradient_bytes(const ConvShape& shape, const Context& context) {
  return WeightGradient(shape, context, nullptr).bytes();
}

void run(const ConvWeightGradient& kernel, const Context& context) {
  WeightGradient(kernel.shape, context, kernel.scratch).run(kernel);
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
