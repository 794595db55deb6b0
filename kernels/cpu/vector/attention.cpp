// A thread takes one head of one sequence. It packs the keys and values once, and holds the scores
// of a few queries at a time.
#include <cstring>
#include <limits>

#include "kernels/cpu/vector/transformer.h"
#include "kernels/cpu/vector/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

constexpr int kQueries = Attention::kBlockQueries, kWidest = Attention::kWidestHead;
static_assert(Attention::kKeyMultiple % kPanel == 0);

class Head {
 public:
  Head(const Attention& kernel, const Sequence& sequence, int head, bool pairs, float* scratch)
      : kernel_(kernel),
        sequence_(sequence),
        head_(head),
        type_(pairs ? DType::bf16 : DType::f32),
        per_word_(pairs ? 2 : 1),
        width_(round_up(kernel.head_width(), Attention::kHeadMultiple)),
        key_panels_{width_ / per_word_, round_up(sequence.length, kLanes)},
        value_panels_{ceil_div(sequence.length, per_word_), width_},
        // An odd number of vectors, so that the rows do not evict one another.
        score_row_((key_panels_.columns / kLanes | 1) * kLanes) {
    Carver carver(reinterpret_cast<std::byte*>(scratch));
    keys_ = carver.take<float>(key_panels_.words());
    values_ = carver.take<float>(value_panels_.words());
    queries_ = carver.take<float>(std::int64_t{kQueries} * width_);
    results_ = carver.take<float>(std::int64_t{kQueries} * width_);
    scores_ = carver.take<float>(kQueries * score_row_);
    bias_ = carver.take<float>(sequence.length + key_panels_.columns);
  }

  void run() const {
    pack_transposed(keys_, key_panels_, type_, part_of(kernel_.k));
    pack_values();
    spread_bias();
    for (int first = 0; first < sequence_.length; first += kQueries)
      attend(first, std::min(kQueries, sequence_.length - first));
  }

 private:
  [[nodiscard]] Block part_of(const Matrix& matrix) const {
    return {matrix, sequence_.first_row, sequence_.length, head_ * kernel_.head_width(),
            kernel_.head_width()};
  }

  // A pair holds one channel of two consecutive keys.
  void pack_values() const {
    HWY_ALIGN float staged[2][kWidest];
    for (int word = 0; word < value_panels_.depth; ++word) {
      for (int i = 0; i < per_word_; ++i)
        part_of(kernel_.v).stage_row(staged[i], width_, DType::f32, word * per_word_ + i);
      for (int column = 0; column < width_; column += kLanes) {
        auto bits = hn::BitCast(kBits, hn::Load(kFloat, staged[0] + column));
        if (per_word_ == 2) {
          bits = hn::Or(hn::ShiftRight<16>(bits),
                        hn::BitCast(kBits, hn::Load(kFloat, staged[1] + column)));
        }
        hn::StoreU(hn::BitCast(kFloat, bits), kFloat, values_ + value_panels_.at(word, column));
      }
    }
  }

  // By key - query + length, so that each query finds its row in one piece.
  void spread_bias() const {
    const int reach = kernel_.reach;
    for (int i = 0; i < sequence_.length + key_panels_.columns; ++i) {
      const int at =
          head_ * (2 * reach + 1) + reach + std::clamp(i - sequence_.length, -reach, reach);
      bias_[i] = kernel_.bias != nullptr ? kernel_.bias[at] : 0;
    }
  }

  // Replaces a query's products by weights of type_, and returns their sum.
  [[nodiscard]] float weigh(float* scores, int query) const {
    const int keys = key_panels_.columns;
    const DType type = type_;
    const float* bias = bias_ + sequence_.length - query;
    std::fill(scores + sequence_.length, scores + keys, -std::numeric_limits<float>::infinity());
    const Vector scale = hn::Set(kFloat, kernel_.scale);
    Vector most = hn::Set(kFloat, std::numeric_limits<float>::lowest()), sum = hn::Zero(kFloat);
    for (int key = 0; key < keys; key += kLanes) {
      const Vector score =
          hn::MulAdd(hn::LoadU(kFloat, scores + key), scale, hn::LoadU(kFloat, bias + key));
      hn::StoreU(score, kFloat, scores + key);
      most = hn::Max(most, score);
    }
    most = hn::MaxOfLanes(kFloat, most);
    for (int key = 0; key < keys; key += kLanes) {
      const Vector weight = exp_of_negative(hn::LoadU(kFloat, scores + key) - most);
      store(weight, scores, type, key);
      sum += weight;
    }
    return hn::GetLane(hn::SumOfLanes(kFloat, sum));
  }

  void multiply_panels(int rows, const float* a, std::int64_t a_row, const float* b,
                       const Panels& panels, float* c, std::int64_t c_row) const {
    multiply({.rows = rows,
              .columns = panels.columns,
              .depth = panels.depth,
              .a = a,
              .a_row = a_row,
              .a_step = 1,
              .b = b,
              .b_step = panels.width(),
              .b_panel = panels.panel_words(),
              .c = c,
              .c_row = c_row},
             per_word_ == 2);
  }

  void attend(int first, int count) const {
    const std::int64_t row = width_;
    for (int i = 0; i < count; ++i)
      part_of(kernel_.q).stage_row(queries_ + i * row, key_panels_.depth, type_, first + i);
    multiply_panels(count, queries_, row, keys_, key_panels_, scores_, score_row_);
    float sums[kQueries];
    for (int i = 0; i < count; ++i) sums[i] = weigh(scores_ + i * score_row_, first + i);
    multiply_panels(count, scores_, score_row_, values_, value_panels_, results_, row);

    const Block y = part_of(kernel_.y);
    const std::size_t size = size_of(y.matrix.dtype);
    for (int i = 0; i < count; ++i) {
      float* result = results_ + i * row;
      const Vector share = hn::Set(kFloat, 1 / sums[i]);
      for (int column = 0; column < width_; column += kLanes)
        store(hn::LoadU(kFloat, result + column) * share, result, y.matrix.dtype, column);
      std::memcpy(y.matrix.row(y.first_row + first + i) + y.first_column * size, result,
                  y.columns * size);
    }
  }

  const Attention& kernel_;
  Sequence sequence_;
  int head_;
  DType type_;
  int per_word_;
  int width_;  // of the head, padded
  Panels key_panels_, value_panels_;
  std::int64_t score_row_;
  float *keys_, *values_, *queries_, *results_, *scores_, *bias_;
};

}  // namespace

void run(const Attention& kernel, const Context& context) {
  const std::int64_t tasks = std::int64_t{kernel.rows.header->sequences} * kernel.heads;
  parallel_for(context.threads, tasks, [&](std::int64_t task, int thread) {
    Head(kernel, kernel.rows.sequences[task / kernel.heads], static_cast<int>(task % kernel.heads),
         uses_pairs(kernel.q.dtype, context), kernel.scratch + thread * kernel.cpu_thread_words())
        .run();
  });
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
