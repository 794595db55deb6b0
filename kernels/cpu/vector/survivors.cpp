#include "kernels/cpu/vector/survivors.h"

HWY_BEFORE_NAMESPACE();
namespace seamoon::kernels::cpu::SEAMOON_ISA {
namespace {

template <int kVectors>
HWY_INLINE void add_part(Floats /*words*/, float* out, const Survivors& list, int first, int end,
                         const float* staged, int stride) {
  Vector sums[kVectors];
  SEAMOON_IN_REGISTERS
  for (int v = 0; v < kVectors; ++v) sums[v] = hn::LoadU(kFloat, out + v * kLanes);
  for (int i = first; i < end; ++i) {
    const float* row = staged + list.rows[i] * stride;
    const Vector value = hn::Set(kFloat, list.words[i]);
    SEAMOON_IN_REGISTERS
    for (int v = 0; v < kVectors; ++v)
      sums[v] = hn::MulAdd(value, hn::LoadU(kFloat, row + v * kLanes), sums[v]);
  }
  SEAMOON_IN_REGISTERS
  for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], kFloat, out + v * kLanes);
}

#if HWY_TARGET == HWY_AVX3
// Two survivors at a time: their rows are interleaved into the pairs that the instruction wants.
template <int kVectors>
HWY_INLINE void add_part(Pairs /*words*/, float* out, const Survivors& list, int first, int end,
                         const float* staged, int stride) {
  const hn::ScalableTag<std::uint16_t> halves;
  Vector sums[2 * kVectors];
  SEAMOON_IN_REGISTERS
  for (int v = 0; v < 2 * kVectors; ++v) sums[v] = hn::LoadU(kFloat, out + v * kLanes);
  for (int i = first; i < end; i += 2) {
    const float *row = staged + list.rows[i] * stride,
                *other_row = staged + list.rows[i + 1] * stride;
    const Vector values = hn::Set(kFloat, list.words[i / 2]);
    SEAMOON_IN_REGISTERS
    for (int v = 0; v < kVectors; ++v) {
      auto a = hn::BitCast(halves, hn::LoadU(kFloat, row + v * kLanes));
      auto b = hn::BitCast(halves, hn::LoadU(kFloat, other_row + v * kLanes));
      asm("" : "+v"(a.raw), "+v"(b.raw));  // or the compiler loads them once for each use
      const Vector lower = hn::BitCast(kFloat, hn::InterleaveLower(halves, a, b));
      const Vector upper = hn::BitCast(kFloat, hn::InterleaveUpper(halves, a, b));
      sums[2 * v] = Pairs::multiply_add(values, lower, sums[2 * v]);
      sums[2 * v + 1] = Pairs::multiply_add(values, upper, sums[2 * v + 1]);
    }
  }
  SEAMOON_IN_REGISTERS
  for (int v = 0; v < 2 * kVectors; ++v) hn::StoreU(sums[v], kFloat, out + v * kLanes);
}
#endif

}  // namespace

Survivors::Survivors(Carver& scratch, int most_rows, int channels)
    : starts(scratch.take<std::int32_t>(channels + 1)),
      rows(scratch.take<std::uint16_t>(std::int64_t{most_rows} * channels + Masks::kRows)),
      words(scratch.take<float>(std::int64_t{most_rows} * channels + 1)) {}

void Survivors::collect(const Matrix& values, Range tile, int channels, bool pairs,
                        const Masks& masks) const {
  masks.find(values, tile);
  const auto copy = [&](auto* to, auto read) {
    int end = starts[0] = 0;
    for (int channel = 0; channel < channels; ++channel) {
      const int first = end;
      end += masks.list(rows + first, channel, tile.count);
      for (int i = first; i < end; ++i) to[i] = read(tile.first + rows[i], channel);
      if (pairs) {
        rows[end] = rows[first];
        to[end] = {};
        end += end % 2;
      }
      starts[channel + 1] = end;
    }
  };
  if (pairs) {
    copy(reinterpret_cast<bf16*>(words),
         [data = values.row<bf16>(0), width = values.width](std::int64_t row, int c) {
           return data[row * width + c];
         });
  } else {
    copy(words, [values](std::int64_t row, int c) { return values.load(row, c); });
  }
}

void Survivors::add_windows(float* sums, int channels, const float* staged, int stride, int window,
                            bool pairs) const {
  with_words(pairs, [&, list = *this]<class Words>(Words words_type) {
    // The window is taken in equal parts, each of which has its sums in registers.
    constexpr int kMostVectors = std::min((kRegisters - 4) / Words::kPerWord, 16);
    const int vectors = window / kLanes, part = ceil_div(vectors, ceil_div(vectors, kMostVectors));
    for (int first = 0; first < vectors; first += part) {
      with_constant<kMostVectors>(std::min(part, vectors - first), [&](auto count) {
        const std::int64_t step = std::int64_t{window} * Words::kPerWord;
        float* out = sums + first * kLanes * Words::kPerWord;
        for (int channel = 0; channel < channels; ++channel, out += step) {
          for (int line = 0; line < count * kLanes * Words::kPerWord; line += 16)
            __builtin_prefetch(out + step + line);
          add_part<count>(words_type, out, list, list.starts[channel], list.starts[channel + 1],
                          staged + first * kLanes, stride);
        }
      });
    }
  });
}

}  // namespace seamoon::kernels::cpu::SEAMOON_ISA
HWY_AFTER_NAMESPACE();
