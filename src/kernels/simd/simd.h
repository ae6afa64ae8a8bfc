#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/simd/basics.h"

// The core is optimised for size and compiled once for both engines, so it must see nothing that differs between them.
#if defined(__OPTIMIZE_SIZE__)
#error "Vectors are for the hot loops alone: not for a _plan.cpp or _scalar.cpp file, or for one outside src/kernels."
#endif

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

// 128-bit vectors. Arithmetic and comparisons are the compiler's vector operators; this is the only file that knows
// the target.
namespace tenrec::kernels {

using F32x4 = float __attribute__((vector_size(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));
using U32x4 = uint32_t __attribute__((vector_size(16)));
using I16x8 = int16_t __attribute__((vector_size(16)));
using I8x16 = int8_t __attribute__((vector_size(16)));
using F64x4 = double __attribute__((vector_size(32)));  // Two registers.

#if defined(__wasm_relaxed_simd__)
constexpr bool kFusedMultiplyAdd = true;
#else
constexpr bool kFusedMultiplyAdd = false;
#endif

// For loops over the registers of a tile. Kernels are otherwise compiled without unrolling.
#define TENREC_UNROLL _Pragma("clang loop unroll(full)")

// The same pointer or integer, with LLVM kept from reasoning about where it came from.
template <class T>
TENREC_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// The same vector, worked out by this point. LLVM would put off a sum until all of its terms are in registers.
template <class Vector>
TENREC_INLINE Vector settled(Vector value) {
#if defined(__wasm_simd128__)
  asm volatile("" : "+r"(value));
#endif
  return value;
}

// `pointer += count`, kept as written. LLVM would share one index among a loop's pointers, which costs WebAssembly an
// addition before every load, where constant offsets from a pointer are free.
template <class T>
TENREC_INLINE void advance(T*& pointer, size_t count) {
  pointer = opaque(pointer + count);
}

TENREC_INLINE F32x4 splat(float value) { return F32x4{value, value, value, value}; }

// A vector literal for a hot loop. V8 rebuilds `splat(1.5f)` from three instructions at every use, which halves the
// speed of a polynomial; a weak symbol's value is unknown to the compilers, so this is loaded once, before the loop.
template <float kValue>
[[gnu::weak]] extern const float kStoredConstant = kValue;

template <float kValue>
TENREC_INLINE F32x4 constant() {
  return splat(load_as<float>(&kStoredConstant<kValue>));
}

TENREC_INLINE F32x4 load(const float* from) { return load_as<F32x4>(from); }
TENREC_INLINE void store(float* to, F32x4 vector) { store_as(to, vector); }

// Stores the first `count` lanes, fewer than four.
TENREC_INLINE void store_first(float* to, F32x4 vector, size_t count) {
  if (count > 0) to[0] = vector[0];
  if (count > 1) to[1] = vector[1];
  if (count > 2) to[2] = vector[2];
}

// Stores a whole vector, or `count` lanes if that is fewer.
TENREC_INLINE void store_up_to(float* to, F32x4 vector, size_t count) {
  if (count >= kLanes) [[likely]] {
    store(to, vector);
  } else {
    store_first(to, vector, count);
  }
}

// a * b + c, rounded once or twice as the host likes.
TENREC_INLINE F32x4 multiply_add(F32x4 a, F32x4 b, F32x4 c) {
#if defined(__wasm_relaxed_simd__)
  return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
  return a * b + c;
#endif
}

// One instruction each on x86, unlike the IEEE minimum and maximum. A NaN in `x` stays; one in `bound` is ignored.
TENREC_INLINE F32x4 at_least(F32x4 x, F32x4 bound) {
#if defined(__wasm_simd128__)
  return __builtin_wasm_pmax_f32x4(x, bound);
#else
  return x < bound ? bound : x;
#endif
}

TENREC_INLINE F32x4 at_most(F32x4 x, F32x4 bound) {
#if defined(__wasm_simd128__)
  return __builtin_wasm_pmin_f32x4(x, bound);
#else
  return bound < x ? bound : x;
#endif
}

// A NaN on either side gives NaN. Still cheaper on x86 than the IEEE ones, which also order the zeros.
TENREC_INLINE F32x4 maximum(F32x4 a, F32x4 b) {
  return std::bit_cast<F32x4>(std::bit_cast<I32x4>(at_least(a, b)) | (b != b));
}
TENREC_INLINE F32x4 minimum(F32x4 a, F32x4 b) {
  return std::bit_cast<F32x4>(std::bit_cast<I32x4>(at_most(a, b)) | (b != b));
}

TENREC_INLINE F32x4 absolute(F32x4 x) { return __builtin_elementwise_abs(x); }

// Whether a comparison holds in some lane.
TENREC_INLINE bool any_lane(I32x4 mask) {
#if defined(__wasm_simd128__)
  return wasm_v128_any_true(mask);
#else
  return __builtin_reduce_or(mask) != 0;
#endif
}

// The compiler's own conversion goes a lane at a time.
TENREC_INLINE F32x4 to_floats(const F64x4& x) {
#if defined(__wasm_simd128__)
  const F32x4 low = __builtin_bit_cast(F32x4, wasm_f32x4_demote_f64x2_zero(__builtin_shufflevector(x, x, 0, 1)));
  const F32x4 high = __builtin_bit_cast(F32x4, wasm_f32x4_demote_f64x2_zero(__builtin_shufflevector(x, x, 2, 3)));
  return __builtin_shufflevector(low, high, 0, 1, 4, 5);
#else
  return __builtin_convertvector(x, F32x4);
#endif
}

// Sixteen lanes of comparison results as a byte each.
TENREC_INLINE I32x4 narrow_masks(I32x4 a, I32x4 b, I32x4 c, I32x4 d) {
#if defined(__wasm_simd128__)
  return wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i16x8_narrow_i32x4(c, d));
#else
  using Quarter = int8_t __attribute__((vector_size(4)));
  const auto narrow = [](I32x4 mask) { return std::bit_cast<int32_t>(__builtin_convertvector(mask, Quarter)); };
  return I32x4{narrow(a), narrow(b), narrow(c), narrow(d)};
#endif
}

// The lanes of both at half the width, which they must fit.
TENREC_INLINE I16x8 narrow(I32x4 low, I32x4 high) {
#if defined(__wasm_simd128__)
  return std::bit_cast<I16x8>(wasm_i16x8_narrow_i32x4(low, high));
#else
  return __builtin_convertvector(__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7), I16x8);
#endif
}

TENREC_INLINE I8x16 narrow(I16x8 low, I16x8 high) {
#if defined(__wasm_simd128__)
  return std::bit_cast<I8x16>(wasm_i8x16_narrow_i16x8(std::bit_cast<I32x4>(low), std::bit_cast<I32x4>(high)));
#else
  return __builtin_convertvector(
      __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), I8x16);
#endif
}

// Eight signed bytes, widened as they are loaded.
TENREC_INLINE I16x8 load_widened(const void* from) {
#if defined(__wasm_simd128__)
  return std::bit_cast<I16x8>(wasm_i16x8_load8x8(from));
#else
  using I8x8 = int8_t __attribute__((vector_size(8)));
  return __builtin_convertvector(load_as<I8x8>(from), I16x8);
#endif
}

// Each lane is the sum of the products of two neighbouring lanes.
TENREC_INLINE I32x4 dot_pairs(I16x8 a, I16x8 b) {
#if defined(__wasm_simd128__)
  return __builtin_wasm_dot_s_i32x4_i16x8(a, b);
#else
  I32x4 sums = {};
  for (int lane = 0; lane < 8; ++lane) sums[lane / 2] += a[lane] * b[lane];
  return sums;
#endif
}

#if defined(__wasm_simd128__) && !defined(__wasm_relaxed_simd__)
constexpr bool kHasByteDots = false;
#else
constexpr bool kHasByteDots = true;  // Natively too, for the tests' sake.
#endif

// The same for bytes, where `kHasByteDots`. Hosts agree as long as no lane of `b` is negative.
TENREC_INLINE I16x8 dot_byte_pairs(I8x16 a, I8x16 b) {
#if defined(__wasm_relaxed_simd__)
  return __builtin_wasm_relaxed_dot_i8x16_i7x16_s_i16x8(a, b);
#else
  I16x8 sums = {};
  for (int lane = 0; lane < 16; ++lane) sums[lane / 2] = static_cast<int16_t>(sums[lane / 2] + a[lane] * b[lane]);
  return sums;
#endif
}

// Adds four such products to each lane. Hosts agree if, besides, no two of them overflow 16 bits.
TENREC_INLINE I32x4 add_byte_quads(I8x16 a, I8x16 b, I32x4 sums) {
#if defined(__wasm_relaxed_simd__)
  return __builtin_wasm_relaxed_dot_i8x16_i7x16_add_s_i32x4(a, b, sums);
#else
  return sums + dot_pairs(dot_byte_pairs(a, b), I16x8{} + 1);
#endif
}

TENREC_INLINE float sum_lanes(F32x4 vector) { return (vector[0] + vector[2]) + (vector[1] + vector[3]); }

// Bit `i` tells whether a comparison holds in lane `i`.
TENREC_INLINE unsigned lane_bits(I32x4 mask) {
#if defined(__wasm_simd128__)
  return wasm_i32x4_bitmask(mask);
#else
  return __builtin_reduce_or(mask & I32x4{1, 2, 4, 8});
#endif
}

// Each lane of `places` is below 16, or has its top bit set to give zero.
TENREC_INLINE I8x16 pick_bytes(I8x16 bytes, I8x16 places) {
#if defined(__wasm_relaxed_simd__)
  return __builtin_wasm_relaxed_swizzle_i8x16(bytes, places);
#elif defined(__wasm_simd128__)
  return __builtin_wasm_swizzle_i8x16(bytes, places);
#else
  I8x16 picked = {};
  for (int lane = 0; lane < 16; ++lane) picked[lane] = places[lane] < 0 ? int8_t{0} : bytes[places[lane]];
  return picked;
#endif
}

// Turns four rows into four columns.
TENREC_INLINE void transpose_4x4(F32x4& a, F32x4& b, F32x4& c, F32x4& d) {
  const F32x4 ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const F32x4 ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const F32x4 cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const F32x4 cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

}  // namespace tenrec::kernels
