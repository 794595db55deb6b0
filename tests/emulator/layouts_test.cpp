// The emulator's fragment layouts against those that NVIDIA's CuTe declares. Without this, the
// emulator could share a mistake with the kernels.
#include <gtest/gtest.h>

#include <bit>
#include <cute/tensor.hpp>
#include <numeric>
#include <random>

// After CuTe, since it redefines CUDA's keywords.
#include <target/ptx.h>

namespace seamoon::kernels::cuda::emulator::ptx {
namespace {

// CuTe maps (lane, value) to a column-major index in A [16, k], B [8, k] or C [16, 8].
template <class Operation, int kDepth>
void check_mma(Instruction instruction) {
  using Traits = cute::MMA_Traits<Operation>;
  constexpr int kParts = kDepth / 8;
  std::minstd_rand random(1);
  float a[16 * kDepth], b[8 * kDepth];
  for (float& value : a) value = static_cast<float>(random() % 200) - 100;
  for (float& value : b) value = static_cast<float>(random() % 200) - 100;

  std::uint32_t left[kLanes][4] = {}, right[kLanes][2] = {};
  float sums[kLanes][4] = {};
  Operands lanes[kLanes];
  const auto pack = [](std::uint32_t* registers, int index, float value) {
    const bool low_half = kParts == 2 && index % 2 == 0;
    registers[index / kParts] |= std::bit_cast<std::uint32_t>(value) >> (low_half ? 16U : 0U);
  };
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 4 * kParts; ++i)
      pack(left[lane], i, a[typename Traits::ALayout{}(lane, i)]);
    for (int i = 0; i < 2 * kParts; ++i)
      pack(right[lane], i, b[typename Traits::BLayout{}(lane, i)]);
    lanes[lane] = {sums[lane], left[lane], right[lane], 1, 1};
  }
  instruction(lanes);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const int index = typename Traits::CLayout{}(lane, i);
      float want = 0;
      for (int k = 0; k < kDepth; ++k) want += a[index % 16 + 16 * k] * b[index / 16 + 8 * k];
      EXPECT_EQ(sums[lane][i], want) << "lane " << lane << ", sum " << i;
    }
  }
}

// CuTe maps a lane's bits, of its row and of its registers, to bits of the whole.
template <class Operation>
void check_load(bool transposed) {
  using Traits = cute::Copy_Traits<Operation>;
  std::uint16_t whole[256];
  std::iota(whole, whole + 256, 0);
  std::uint32_t registers[kLanes][4] = {};
  const void* rows[kLanes];
  Operands lanes[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    rows[lane] = whole + typename Traits::SrcLayout{}(lane, 0) / 16;
    lanes[lane] = {registers[lane], static_cast<const void*>(&rows[lane]), nullptr, 1, transposed};
  }
  load_instruction(lanes);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 8; ++i) {
      const int got = static_cast<std::uint16_t>(registers[lane][i / 2] >> (i % 2 * 16));
      EXPECT_EQ(got, typename Traits::DstLayout{}(lane, 16 * i) / 16) << "lane " << lane;
    }
  }
}

TEST(FragmentLayouts, Bf16Mma) {
  check_mma<cute::SM80_16x8x16_F32BF16BF16F32_TN, 16>(bf16_instruction);
}
TEST(FragmentLayouts, Tf32Mma) {
  check_mma<cute::SM80_16x8x8_F32TF32TF32F32_TN, 8>(tf32_instruction);
}
TEST(FragmentLayouts, Ldmatrix) { check_load<cute::SM75_U32x4_LDSM_N>(false); }
TEST(FragmentLayouts, TransposedLdmatrix) { check_load<cute::SM75_U16x8_LDSM_T>(true); }

}  // namespace
}  // namespace seamoon::kernels::cuda::emulator::ptx
