#pragma once

#include "kernels/simd/simd.h"

// Between floats and bytes, sixteen at a time.
namespace tenrec::kernels {

constexpr size_t kByteLanes = sizeof(I8x16);

// Like `constant`, for any vector that repeats these 32 bits. `opaque` hides a literal from LLVM, but not from
// Binaryen.
template <uint32_t kBits>
[[gnu::weak]] extern const uint32_t kStoredBits = kBits;

template <class Vector, uint32_t kBits>
TENREC_INLINE Vector constant_bits() {
  return std::bit_cast<Vector>(U32x4{} + load_as<uint32_t>(&kStoredBits<kBits>));
}

TENREC_INLINE I16x8 short_ones() { return constant_bits<I16x8, 0x00010001>(); }

// Floats this large are whole numbers, so adding it rounds, and leaves the integer in the low bits.
constexpr float kRounder = 0x1.8p23F;

// Rounds ties to even, adds a signed zero point and narrows. The results must be in range.
class ByteRounder {
 public:
  TENREC_INLINE ByteRounder(int32_t zero_point, uint8_t flip)
      : offset_(I32x4{} + (std::bit_cast<int32_t>(kRounder) - zero_point)),
        flip_(I8x16{} + static_cast<int8_t>(flip)) {}

  TENREC_INLINE I8x16 operator()(const F32x4 (&values)[kLanes]) const {
    const auto whole = [&](size_t part) { return std::bit_cast<I32x4>(values[part] + rounder_) - offset_; };
    return std::bit_cast<I8x16>(narrow_masks(whole(0), whole(1), whole(2), whole(3))) ^ flip_;
  }

 private:
  F32x4 rounder_ = constant<kRounder>();
  I32x4 offset_;
  I8x16 flip_;
};

// Four bytes that `flip` makes signed.
TENREC_INLINE F32x4 bytes_to_floats(uint32_t bytes, uint8_t flip) {
  using I8x4 = int8_t __attribute__((vector_size(4)));
  const I8x4 values = std::bit_cast<I8x4>(bytes ^ (flip * 0x01010101U));
  return __builtin_convertvector(__builtin_convertvector(values, I32x4), F32x4);
}

// Sixteen bytes that `flip` makes signed, less a signed zero point.
TENREC_INLINE void load_centred(const std::byte* from, uint8_t flip, int8_t zero_point, I16x8& low, I16x8& high) {
  const I8x16 bytes = load_as<I8x16>(from) ^ static_cast<int8_t>(flip);
  low = __builtin_convertvector(__builtin_shufflevector(bytes, bytes, 0, 1, 2, 3, 4, 5, 6, 7), I16x8) - zero_point;
  high =
      __builtin_convertvector(__builtin_shufflevector(bytes, bytes, 8, 9, 10, 11, 12, 13, 14, 15), I16x8) - zero_point;
}

TENREC_INLINE I32x4 widen_low(I16x8 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1, 2, 3), I32x4);
}
TENREC_INLINE I32x4 widen_high(I16x8 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 4, 5, 6, 7), I32x4);
}

TENREC_INLINE void load_centred(const std::byte* from, uint8_t flip, int8_t zero_point, F32x4 (&values)[kLanes]) {
  I16x8 halves[2];
  load_centred(from, flip, zero_point, halves[0], halves[1]);
  TENREC_UNROLL for (size_t half = 0; half < 2; ++half) {
    values[2 * half] = __builtin_convertvector(widen_low(halves[half]), F32x4);
    values[2 * half + 1] = __builtin_convertvector(widen_high(halves[half]), F32x4);
  }
}

// Stores all four vectors, or `count` floats if that is fewer.
TENREC_INLINE void store_floats_up_to(float* to, const F32x4 (&values)[kLanes], size_t count) {
  if (count >= kByteLanes) [[likely]] {
    TENREC_UNROLL for (size_t v = 0; v < kLanes; ++v) store(to + v * kLanes, values[v]);
    return;
  }
  F32x4 last = values[0];
  TENREC_UNROLL for (size_t v = 1; v < kLanes; ++v) {
    if (count < kLanes) break;
    store(to, last);
    to += kLanes;
    count -= kLanes;
    last = values[v];
  }
  store_first(to, last, count);
}

// Stores a whole vector, or `count` bytes if that is fewer.
TENREC_INLINE void store_bytes_up_to(std::byte* to, I8x16 bytes, size_t count) {
  if (count >= kByteLanes) [[likely]] {
    return store_as(to, bytes);
  }
  using U64x2 = uint64_t __attribute__((vector_size(16)));
  uint64_t rest = std::bit_cast<U64x2>(bytes)[0];
  if (count >= sizeof rest) {
    store_as(to, rest);
    to += sizeof rest;
    rest = std::bit_cast<U64x2>(bytes)[1];
  }
  for (count %= sizeof rest; count > 0; --count, rest >>= 8) *to++ = static_cast<std::byte>(rest);
}

}  // namespace tenrec::kernels
