#include "kernels/elementwise/random.h"

#include <algorithm>
#include <numbers>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd_math.h"

namespace tenrec::kernels {
namespace {

struct Words {
  U32x4 low;
  U32x4 high;
};

// Threefry-2x32 with 20 rounds, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3". It needs no wide
// product, which SIMD128 lacks.
TENREC_INLINE Words threefry(uint64_t seed, uint64_t block) {
  constexpr uint32_t kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto key_low = static_cast<uint32_t>(seed);
  const auto key_high = static_cast<uint32_t>(seed >> 32);
  const uint32_t keys[] = {key_low, key_high, key_low ^ key_high ^ 0x1BD11BDA};
  U32x4 low = U32x4{0, 1, 2, 3} + static_cast<uint32_t>(block * kLanes) + key_low;
  U32x4 high = U32x4{} + static_cast<uint32_t>(block * kLanes >> 32) + key_high;
  TENREC_UNROLL
  for (uint32_t round = 1; round <= 20; ++round) {
    const uint32_t rotation = kRotations[(round - 1) % 8];
    low += high;
    high = (high << rotation | high >> (32 - rotation)) ^ low;
    if (round % 4 != 0) continue;
    low += keys[round / 4 % 3];
    high += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return {low, high};
}

TENREC_INLINE F32x4 fraction(U32x4 word) {
  return __builtin_convertvector(std::bit_cast<I32x4>(word >> 8), F32x4) * constant<0x1p-24F>();
}

[[gnu::noinline]] void fill_run(Distribution distribution, uint64_t seed, uint64_t block, float* y, size_t count) {
  for (size_t done = 0; done < count; done += kRandomBlock) {
    const Words words = threefry(seed, block++);
    F32x4 first = fraction(words.low);
    F32x4 second = fraction(words.high);
    if (distribution == Distribution::Normal) {
      // Box and Muller's transform.
      const F32x4 radius = __builtin_elementwise_sqrt(log(constant<1.0F>() - first) * constant<-2.0F>());
      const F32x4 angle = second * constant<2 * std::numbers::pi_v<float>>();
      first = radius * sine(angle, 0);
      second = radius * sine(angle, 0.5F);
    }
    store_up_to(y + done, first, count - done);
    if (count - done > kLanes) store_up_to(y + done + kLanes, second, count - done - kLanes);
  }
}

}  // namespace

void fill_random(Distribution distribution, uint64_t seed, uint64_t first_block, float* y, size_t count) {
  constexpr size_t kRun = 128 * kRandomBlock;
  parallel_for(divide_up(count, kRun), 10 * kRun, [&](size_t begin, size_t end, size_t) {
    for (size_t start = begin * kRun; start < end * kRun; start += kRun) {
      fill_run(distribution, seed, first_block + start / kRandomBlock, y + start, std::min(kRun, count - start));
    }
  });
}

}  // namespace tenrec::kernels
