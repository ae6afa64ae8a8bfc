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

// The activations that kernels apply in registers: those that don't `runs_afterwards`.
class TileActivation {
 public:
  explicit TileActivation(const Unary& activation, const float* slopes = nullptr)
      : activation_(activation), slopes_(slopes) {}

  // To rows of `kVectors` vectors, which start at this column.
  template <size_t kRows, size_t kVectors>
  TENREC_INLINE void apply(F32x4 (&values)[kRows][kVectors], size_t column) const {
    if (activation_.op == UnaryOp::Identity) return;
    const F32x4 alpha = splat(activation_.alpha);
    const F32x4 beta = splat(activation_.beta);
    if (activation_.op == UnaryOp::Clip) {
      TENREC_UNROLL for (auto& row : values) {
        TENREC_UNROLL for (F32x4& x : row) x = at_most(at_least(x, alpha), beta);
      }
    } else if (activation_.op == UnaryOp::LeakyRelu) {
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const F32x4 slope = slopes_ != nullptr ? load(slopes_ + column + v * kLanes) : alpha;
        TENREC_UNROLL for (auto& row : values) row[v] = row[v] < 0 ? row[v] * slope : row[v];
      }
    } else if (activation_.op == UnaryOp::HardSwish) {
      const F32x4 one = constant<1.0F>();
      TENREC_UNROLL for (auto& row : values) {
        TENREC_UNROLL for (F32x4& x : row) x *= at_most(at_least(multiply_add(x, alpha, beta), F32x4{}), one);
      }
    }
  }

  // To vectors of the same four columns.
  template <size_t kCount>
  TENREC_INLINE void apply(F32x4 (&values)[kCount], size_t column) const {
    apply(reinterpret_cast<F32x4(&)[kCount][1]>(values), column);
  }

 private:
  Unary activation_;
  const float* slopes_;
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
