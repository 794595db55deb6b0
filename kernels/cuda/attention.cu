// Fused attention on tensor cores. A block takes 64 queries of one head, 16 to a warp, and passes
// the keys by them a tile at a time. The softmax is rescaled as it goes, so the scores never leave
// the registers.
#include <cmath>

#include "kernels/cuda/shared_tile.h"
#include "kernels/cuda/transformer.h"
#include "kernels/cuda/warp_tile.h"

namespace seamoon::kernels::cuda::SEAMOON_TARGET {
namespace {

constexpr int kQueries = 64, kWarpQueries = 16, kThreads = kQueries / kWarpQueries * kWarp;

// The host does not know the lengths. So sequence s starts at tile first_row / kQueries + s, which
// leaves room for every sequence, and the few tiles left over do nothing.
SEAMOON_PORTABLE int tile_count(const RowsView& rows) { return rows.count / kQueries + rows.slots; }

struct QueryTile {
  Sequence sequence;
  int first;  // within the sequence

  static __device__ __forceinline__ QueryTile find(const RowsView& rows, int tile) {
    const auto start = [&](int slot) { return rows.sequences[slot].first_row / kQueries + slot; };
    int slot = 0;
    for (int end = rows.header->sequences; end - slot > 1;) {
      const int middle = (slot + end) / 2;
      (start(middle) <= tile ? slot : end) = middle;
    }
    return {rows.sequences[slot], (tile - start(slot)) * kQueries};
  }
};

// For finite values. Ties go away from zero, which takes fewer instructions than to_bf16.
__device__ __forceinline__ std::uint32_t bf16_pair(const float* pair) {
  return (bits_as<std::uint32_t>(pair[0]) + 0x8000U) >> 16U |
         ((bits_as<std::uint32_t>(pair[1]) + 0x8000U) & 0xFFFF0000U);
}

// One thread's part, for heads of up to kWidth channels of type T. Of its warp's rows it holds
// lane / 4 and the eighth after it, as its two halves.
template <class T, int kWidth>
class AttentionThread {
 public:
  static constexpr bool kIsBf16 = sizeof(T) == 2;
  static constexpr int kKeys = kIsBf16 ? 64 : 32;
  using Layout = SwizzledRows<kWidth * sizeof(T)>;
  static constexpr unsigned kKeyTile = kQueries * Layout::kRowBytes;  // the queries come first
  static constexpr unsigned kValueTile = kKeyTile + kKeys * Layout::kRowBytes;
  static constexpr int kSharedBytes = kValueTile + kKeys * Layout::kRowBytes;

  __device__ __forceinline__ AttentionThread(const Attention& work, const QueryTile& tile, int head)
      : work_(work), tile_(tile), head_(head) {}

  // The values arrive while the keys are in use, and the next keys while the values are.
  __device__ __forceinline__ void run() {
    fetch<kQueries>(0, work_.q, tile_.first);
    fetch<kKeys>(kKeyTile, work_.k, 0);
    for (int key = 0; key < tile_.sequence.length; key += kKeys) {
      await();
      fetch<kKeys>(kValueTile, work_.v, key);
      Scores scores = score();
      add_bias_and_mask(scores, key);
      weigh(scores);
      await();
      if (key + kKeys < tile_.sequence.length) fetch<kKeys>(kKeyTile, work_.k, key + kKeys);
      add_values(scores);
    }
    store();
  }

 private:
  using Scores = WarpTile<T, 1, kKeys / 8>;
  using Results = WarpTile<T, 1, kWidth / 8>;

  static __device__ __forceinline__ int lane() { return ptx::thread() % kWarp; }
  static __device__ __forceinline__ int warp_row() { return ptx::thread() / kWarp * kWarpQueries; }
  [[nodiscard]] __device__ __forceinline__ int query(int half) const {
    return tile_.first + warp_row() + half * 8 + lane() / 4;
  }

  // With zeros beyond the sequence and beyond the head.
  template <int kRows>
  __device__ __forceinline__ void fetch(unsigned to, const Matrix& from, int first) const {
    const Sequence& sequence = tile_.sequence;
    const int head_bytes = work_.head_width() * int{sizeof(T)};
    TileLoader<Layout, kRows, kThreads> loader;
    loader.aim({from, sequence.first_row + sequence.length}, sequence.first_row + first);
    loader.copy(to, kRows, from.data, from.width * int{sizeof(T)}, head_ * head_bytes,
                (head_ + 1) * head_bytes);
    ptx::commit_copies();
  }

  static __device__ __forceinline__ void await() {
    ptx::wait_for_copies<0>();
    ptx::barrier();  // one tile has arrived for all, and all have left the other
  }

  static __device__ __forceinline__ Scores score() {
    Scores scores;
    SEAMOON_UNROLL_BY(kIsBf16 ? Layout::kPieces / 2 : 1)
    for (int piece = 0; piece < Layout::kPieces; piece += 2) {
      const unsigned query_rows[] = {Layout::offset(warp_row() + lane() % 16, piece + lane() / 16)};
      unsigned key_rows[kKeys / 16];
      SEAMOON_UNROLL
      for (int i = 0; i < kKeys / 16; ++i) {
        key_rows[i] = kKeyTile + i * 16 * Layout::kRowBytes +
                      Layout::offset(lane() / 16 * 8 + lane() % 8, piece + lane() / 8 % 2);
      }
      typename Scores::Left queries;
      typename Scores::Right keys;
      ptx::load_matrices<false>(queries, query_rows);
      ptx::load_matrices<false>(keys, key_rows);
      scores.add_product(queries, keys);
    }
    return scores;
  }

  __device__ __forceinline__ void add_bias_and_mask(Scores& scores, int first_key) const {
    const int reach = work_.reach, centre = head_ * (2 * reach + 1) + reach;
    SEAMOON_UNROLL
    for (int i = 0; i < kKeys / 2; ++i) {
      float& score = scores.sums[0][i / 4][i % 4];
      const int key = first_key + i / 4 * 8 + lane() % 4 * 2 + i % 2;
      score *= work_.scale;
      if (work_.bias != nullptr) {
        const int distance = key - query(i / 2 % 2), above = distance > -reach ? distance : -reach;
        score += work_.bias[centre + (above < reach ? above : reach)];
      }
      if (key >= tile_.sequence.length) score = -INFINITY;
    }
  }

  // Turns scores into weights relative to the greatest so far, and rescales what is summed.
  __device__ __forceinline__ void weigh(Scores& scores) {
    constexpr float kLog2OfE = 1.44269504F;
    SEAMOON_UNROLL
    for (int half = 0; half < 2; ++half) {
      float most = most_[half];
      SEAMOON_UNROLL
      for (int i = 0; i < kKeys / 4; ++i)
        most = fmaxf(most, scores.sums[0][i / 2][2 * half + i % 2]);
      most = fmaxf(most, ptx::shuffle_xor(most, 1));
      most = fmaxf(most, ptx::shuffle_xor(most, 2));
      const float fade = exp2f(kLog2OfE * (most_[half] - most));
      most_[half] = most;
      total_[half] *= fade;
      SEAMOON_UNROLL
      for (int i = 0; i < kWidth / 4; ++i) results_.sums[0][i / 2][2 * half + i % 2] *= fade;
      SEAMOON_UNROLL
      for (int i = 0; i < kKeys / 4; ++i) {
        float& score = scores.sums[0][i / 2][2 * half + i % 2];
        score = exp2f(kLog2OfE * (score - most));
        total_[half] += score;
      }
    }
  }

  // A lane's sums of one product are already its left operands of the next.
  __device__ __forceinline__ void add_values(const Scores& weights) {
    constexpr int kStepKeys = kIsBf16 ? 16 : 8;
    SEAMOON_UNROLL
    for (int key = 0; key < kKeys; key += kStepKeys) {
      const unsigned tile = kValueTile + key * Layout::kRowBytes;
      const float* first = weights.sums[0][key / 8];
      typename Results::Right values;
      if constexpr (kIsBf16) {
        const float* second = weights.sums[0][key / 8 + 1];
        unsigned rows[kWidth / 16];
        SEAMOON_UNROLL
        for (int i = 0; i < kWidth / 16; ++i)
          rows[i] = tile + Layout::offset(lane() % 16, 2 * i + lane() / 16);
        ptx::load_matrices<true>(values, rows);
        results_.add_product(
            {bf16_pair(first), bf16_pair(first + 2), bf16_pair(second), bf16_pair(second + 2)},
            values);
      } else {
        // The lane has keys 2t and 2t + 1 where TF32 expects t and t + 4, so it reads the values in
        // that order too.
        SEAMOON_UNROLL
        for (int i = 0; i < kWidth / 4; ++i) {
          const int column = i / 2 * 8 + lane() / 4;
          values[i] = ptx::load_shared<std::uint32_t>(
              tile + Layout::offset(lane() % 4 * 2 + i % 2, column / 4) + column % 4 * 4);
        }
        const auto bits = [&](int i) { return bits_as<std::uint32_t>(first[i]); };
        results_.add_product({bits(0), bits(2), bits(1), bits(3)}, values);
      }
    }
  }

  __device__ __forceinline__ void store() const {
    struct alignas(2 * sizeof(T)) Pair {
      T first, second;
    };
    SEAMOON_UNROLL
    for (int half = 0; half < 2; ++half) {
      float total = total_[half];
      total += ptx::shuffle_xor(total, 1);
      total += ptx::shuffle_xor(total, 2);
      if (query(half) >= tile_.sequence.length) continue;
      const float share = 1 / total;
      T* row = work_.y.row<T>(tile_.sequence.first_row + query(half)) + head_ * work_.head_width();
      Pair* pairs = reinterpret_cast<Pair*>(row) + lane() % 4;
      SEAMOON_UNROLL
      for (int column = 0; column < kWidth; column += 8) {
        if (column >= work_.head_width()) break;
        const float* sums = results_.sums[0][column / 8] + 2 * half;
        if constexpr (kIsBf16) {
          pairs[column / 2] = {to_bf16(share * sums[0]), to_bf16(share * sums[1])};
        } else {
          pairs[column / 2] = {share * sums[0], share * sums[1]};
        }
      }
    }
  }

  const Attention& work_;
  QueryTile tile_;
  int head_;
  Results results_;
  float most_[2] = {-INFINITY, -INFINITY};
  float total_[2] = {};  // this lane's share of each row's weights
};

// Neighbouring blocks share their keys and values, and so find them in the L2 cache.
template <class T, int kWidth>
__global__ __launch_bounds__(kThreads) void attention_kernel(
    const __grid_constant__ Attention work) {
  const int tiles = tile_count(work.rows);
  const QueryTile tile = QueryTile::find(work.rows, ptx::block() % tiles);
  if (tile.first >= tile.sequence.length) return;
  AttentionThread<T, kWidth>(work, tile, ptx::block() / tiles).run();
}

}  // namespace

void launch_attention(const Attention& kernel, const Stream& stream) {
  constexpr int kNarrowest = 32, kWidths = 3;
  static_assert(kNarrowest << (kWidths - 1) == Attention::kWidestHead);
  int doublings = 0;
  while (kNarrowest << doublings < kernel.head_width()) ++doublings;
  with_type_and_tile<kWidths>(kernel.q.dtype, doublings, [&]<class T, class Index>(T, Index) {
    constexpr int kWidth = kNarrowest << Index::value;
    const Grid grid{std::int64_t{tile_count(kernel.rows)} * kernel.heads, kThreads,
                    AttentionThread<T, kWidth>::kSharedBytes};
    launch(attention_kernel<T, kWidth>, grid, stream, kernel);
  });
}

}  // namespace seamoon::kernels::cuda::SEAMOON_TARGET
