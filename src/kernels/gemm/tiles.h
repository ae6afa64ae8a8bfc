#pragma once

#include <cstddef>

#include "kernels/gemm/row_blocks.h"
#include "kernels/simd/simd.h"

// The width of the register tiles, which depends on the engine, and the vector code that their users share.
namespace tenrec::kernels {

// A packed right operand is a series of panels, each [depth, width], so the one at `column` starts at `column * depth`.
// Twelve columns leave x86 enough sums in flight to hide a fused multiply-add's latency. Separate multiplies and adds
// are limited by the number of instructions instead, and sixteen columns need the fewest.
constexpr size_t kPanelWidth = kFusedMultiplyAdd ? 12 : 16;

constexpr size_t panel_width(size_t columns_left) {
  if (columns_left <= kMostDotColumns) return 1;
  return columns_left <= kWidestPanel ? (columns_left + kLanes - 1) / kLanes * kLanes : kPanelWidth;
}

// For short stretches, where the host's bulk operations are slow to start. Both write whole vectors, so up to three
// floats too many.
TENREC_INLINE void copy_vectors(const float* from, float* to, size_t count) {
  for (const float* end = to + count; to < end; advance(from, kLanes), advance(to, kLanes)) store(to, load(from));
}

TENREC_INLINE void zero_vectors(float* to, size_t count) {
  for (const float* end = to + count; to < end; advance(to, kLanes)) store(to, F32x4{});
}

// The part of an activation that kernels apply in registers.
struct Clamp {
  explicit Clamp(const Unary& activation)
      : active(activation.op == UnaryOp::Clip), low(activation.alpha), high(activation.beta) {}

  template <size_t kCount>
  TENREC_INLINE void apply(F32x4 (&values)[kCount]) const {
    if (!active) return;
    TENREC_UNROLL for (F32x4& value : values) value = at_most(at_least(value, splat(low)), splat(high));
  }

  bool active;
  float low;
  float high;
};

// These two touch only the first `count` of the vectors' places, and at least one.
template <size_t kCount>
TENREC_INLINE void add_residual(F32x4 (&values)[kCount], const float* residual, size_t stride, size_t count) {
  TENREC_UNROLL for (size_t i = 0; i < kCount; ++i) {
    values[i] += load(residual);
    advance(residual, i + 1 < count ? stride : 0);
  }
}

template <size_t kCount>
TENREC_INLINE void store_strided(const F32x4 (&values)[kCount], float* to, size_t stride, size_t count) {
  TENREC_UNROLL for (size_t i = 0; i < kCount; ++i) {
    store(to, values[i]);
    if (i + 1 == count) break;
    advance(to, stride);
  }
}

}  // namespace tenrec::kernels
