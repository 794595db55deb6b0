// The method for long filters: blocks of rows are multiplied in the frequency domain, where a
// convolution has no taps. Transforms are matrix products too, so any block size works.

#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/cpu/vector/multiply.h"
#include "kernels/cpu/vector/pass.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

// A block of `size` rows gives size - taps + 1 results:
//   y = to_rows * ((of_filter * w) . (of_rows * x))
// Each complex frequency takes three real products (Gauss's trick), and the two real ones take one.
struct Transform {
  Transform(int block, int taps)
      : size(block), results(block - taps + 1), products(block / 2 * 3 - 1) {}

  int size, results, products;

  // Each is [products, n], from the cosine and sine of a frequency's angle at n.
  [[nodiscard]] std::vector<float> of_rows() const {
    return tabulate(size, [](int part, double c, double s) {
      return part == 0 ? c - s : part == 1 ? c : -s;
    });
  }
  [[nodiscard]] std::vector<float> of_filter() const {
    return tabulate(size - results + 1, [](int part, double c, double s) {
      return part == 0 ? c : part == 1 ? s - c : c + s;
    });
  }
  [[nodiscard]] std::vector<float> to_rows() const {
    std::vector<float> table = tabulate(results, [&](int part, double c, double s) {
      return (part == 0 ? c - s : part == 1 ? -s : -c) * 2 / size;
    });
    // The real frequencies have no mirror image to count twice.
    for (int n = 0; n < results; ++n) {
      table[n] /= 2;
      table[(products - 1) * results + n] /= 2;
    }
    return table;
  }

  // Multiply-adds per result row.
  [[nodiscard]] double cost(double in, double out) const {
    return products * (in * out + size * in + results * out) / results;
  }

 private:
  template <class Entry>
  [[nodiscard]] std::vector<float> tabulate(int count, Entry entry) const {
    std::vector<std::pair<double, double>> circle(size);
    for (int n = 0; n < size; ++n) {
      const double angle = 2 * std::numbers::pi * n / size;
      circle[n] = {std::cos(angle), std::sin(angle)};
    }
    std::vector<float> table;
    for (int product = 0; product < products; ++product) {
      const int frequency = (product + 2) / 3, part = product == 0 ? 0 : (product - 1) % 3;
      for (int n = 0; n < count; ++n) {
        const auto [cosine, sine] = circle[frequency * n % size];
        table.push_back(static_cast<float>(entry(part, cosine, sine)));
      }
    }
    return table;
  }
};

class OverlapSave final : public Method {
 public:
  OverlapSave(const PassShape& shape, const Transform& transform)
      : shape_(shape), transform_(transform), panels_{padded(shape.in), padded(shape.out)} {}

  [[nodiscard]] int layout() const override { return 2; }
  // [products] of panels
  [[nodiscard]] std::size_t filter_bytes() const override {
    return transform_.products * panels_.words() * sizeof(float);
  }
  [[nodiscard]] std::size_t scratch_bytes_per_thread() const override {
    Carver sizes;
    carve(sizes);
    return sizes.bytes();
  }

  void pack(float* filter, const float* weight, int threads) const override {
    const std::vector<float> of_filter = transform_.of_filter();
    const int taps = shape_.taps, width = panels_.width(),
              groups = panels_.depth / kChannelMultiple;
    const int columns = kChannelMultiple * width;  // some inputs' part of one panel
    parallel_for(threads, ceil_div(panels_.columns, kPanel) * groups,
                 [&](std::int64_t task, int /*thread*/) {
                   const int first_out = static_cast<int>(task) / groups * kPanel;
                   const int first_in = static_cast<int>(task) % groups * kChannelMultiple;
                   std::vector<float> by_tap(std::int64_t{taps} * columns);
                   for (int o = 0; o < std::min(width, shape_.out - first_out); ++o) {
                     for (int tap = 0; tap < taps; ++tap) {
                       const float* from = weight +
                                           (std::int64_t{first_out + o} * taps + tap) * shape_.in +
                                           first_in;
                       for (int i = 0; i < std::min(kChannelMultiple, shape_.in - first_in); ++i) {
                         by_tap[tap * columns + i * width + o] = from[i];
                       }
                     }
                   }
                   multiply({.rows = transform_.products,
                             .columns = columns,
                             .depth = taps,
                             .a = of_filter.data(),
                             .a_row = taps,
                             .a_step = 1,
                             .b = by_tap.data(),
                             .b_step = columns,
                             .c = filter + panels_.at(first_in, first_out),
                             .c_row = panels_.words()},
                            false);
                 });
  }

  void run(const Source& x, const float* filter, const Ending& ending, std::byte* scratch,
           int threads) const override {
    const std::vector<Range> blocks = cut_into_blocks(ending);
    const Tables tables{transform_.of_rows(), transform_.to_rows()};
    const std::size_t own = scratch_bytes_per_thread();
    // Equal shares for all threads, in whole register blocks.
    const auto count = static_cast<int>(blocks.size());
    const int tasks = round_up(ceil_div(count, kMostBlocks), threads);
    const int share = round_up(ceil_div(count, std::max(tasks, 1)), 6);
    parallel_for(threads, tasks, [&](std::int64_t task, int thread) {
      const int first = static_cast<int>(task) * share;
      if (first >= count) return;
      Carver carver(scratch + thread * own);
      convolve(x, filter, ending, tables, carve(carver), &blocks[first],
               std::min(share, count - first));
    });
  }

 private:
  // The blocks that share one pass over the filter.
  const int kMostBlocks = knob("OB", 24);

  struct Tables {
    std::vector<float> of_rows, to_rows;
  };
  struct Buffers {
    float* staged;   // [size, in]
    float* inputs;   // [products, blocks, in]
    float* outputs;  // [blocks, products, out]
    float* sums;     // [results, out]
    Masks masks;
  };

  // The extra cache line keeps rows from sharing cache sets.
  [[nodiscard]] std::int64_t staged_row() const { return panels_.depth + 16; }
  [[nodiscard]] std::int64_t input_plane() const { return kMostBlocks * staged_row() + 16; }
  [[nodiscard]] std::int64_t output_plane() const {
    return transform_.products * panels_.columns + 16;
  }

  Buffers carve(Carver& scratch) const {
    return {scratch.take<float>(transform_.size * staged_row()),
            scratch.take<float>(transform_.products * input_plane()),
            scratch.take<float>(kMostBlocks * output_plane()),
            scratch.take<float>(transform_.results * panels_.columns),
            Masks(scratch, transform_.results, panels_.columns)};
  }

  // Blocks start at each sequence's first row and see nothing past its last, because rounding
  // errors spread over a whole block. Also zeroes the gaps, which no block covers.
  [[nodiscard]] std::vector<Range> cut_into_blocks(const Ending& ending) const {
    std::vector<Range> blocks;
    int row = 0;
    for (int slot = 0; slot < ending.rows.header->sequences; ++slot) {
      const Sequence& sequence = ending.rows.sequences[slot];
      std::fill(ending.out.row(row), ending.out.row(sequence.first_row), std::byte{});
      row = sequence.first_row + sequence.length;
      for (int first = sequence.first_row; first < row; first += transform_.results) {
        blocks.push_back({first, std::min(transform_.results, row - first)});
      }
    }
    std::fill(ending.out.row(row), ending.out.row(shape_.rows), std::byte{});
    return blocks;
  }

  void convolve(const Source& x, const float* filter, const Ending& ending, const Tables& tables,
                const Buffers& buffers, const Range* blocks, int count) const {
    const int in = panels_.depth, out = panels_.columns, products = transform_.products;
    for (int b = 0; b < count; ++b) {
      const int rows = blocks[b].count + shape_.taps - 1;
      x.stage(buffers.staged, staged_row(), DType::f32, {blocks[b].first - shape_.left, rows},
              {0, in});
      multiply({.rows = products,
                .columns = in,
                .depth = rows,
                .a = tables.of_rows.data(),
                .a_row = transform_.size,
                .a_step = 1,
                .b = buffers.staged,
                .b_step = staged_row(),
                .c = buffers.inputs + b * staged_row(),
                .c_row = input_plane()},
               false);
    }
    for (int p = 0; p < products; ++p) {
      multiply({.rows = count,
                .columns = out,
                .depth = in,
                .a = buffers.inputs + p * input_plane(),
                .a_row = staged_row(),
                .a_step = 1,
                .b = filter + p * panels_.words(),
                .b_step = panels_.width(),
                .b_panel = panels_.panel_words(),
                .c = buffers.outputs + p * out,
                .c_row = output_plane()},
               false);
    }
    for (int b = 0; b < count; ++b) {
      multiply({.rows = blocks[b].count,
                .columns = out,
                .depth = products,
                .a = tables.to_rows.data(),
                .a_row = 1,
                .a_step = transform_.results,
                .b = buffers.outputs + b * output_plane(),
                .b_step = out,
                .c = buffers.sums,
                .c_row = out},
               false);
      ending.select(buffers.masks, blocks[b]);
      ending.finish(buffers.sums, buffers.masks, blocks[b]);
    }
  }

  PassShape shape_;
  Transform transform_;
  Panels panels_;
};

}  // namespace

std::unique_ptr<Method> overlap_save_method(const PassShape& shape) {
  // Larger blocks would waste too much at the end of each sequence.
  const int kLargestBlock = knob("ON", 96), kFewestRows = 1000;
  const double in = padded(shape.in), out = padded(shape.out);
  // Below kFewestRows, transforming the filter costs more than it saves.
  if (shape.rows < kFewestRows || shape.taps > kLargestBlock / 2) return nullptr;
  const auto cost = [&](const Transform& t) { return t.cost(in, out) * (1 + t.results / 500.0); };
  Transform best(round_up(shape.taps + 1, 8), shape.taps);
  for (int size = best.size; size <= kLargestBlock; size += 8) {
    if (cost({size, shape.taps}) < cost(best)) best = {size, shape.taps};
  }
  if (1.3 * cost(best) > shape.taps * in * out / shape.per_word()) return nullptr;
  return std::make_unique<OverlapSave>(shape, best);
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
