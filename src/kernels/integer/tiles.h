#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gemm/tiles.h"
#include "kernels/integer/blocks.h"
#include "kernels/integer/integer_product.h"

// The register tiles under integer products. They multiply 16-bit values from which the zero points have been taken,
// so nothing saturates, and one tile serves signed and unsigned bytes.
namespace tenrec::kernels {

// Unsigned, so that sums wrap.
TENREC_INLINE U32x4 add_dot(U32x4 sum, I16x8 a, I16x8 b) { return sum + std::bit_cast<U32x4>(dot_pairs(a, b)); }

TENREC_INLINE I16x8 interleave_low(I16x8 a, I16x8 b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11); }
TENREC_INLINE I16x8 interleave_high(I16x8 a, I16x8 b) {
  return __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

// The signed zero points of the panel that starts at `column`.
TENREC_INLINE I16x8 panel_zero_points(const ByteMeaning& weights, size_t column) {
  if (!weights.zero_points.varies) return I16x8{} + weights.signed_zero_point(0);
  const I16x8 bytes = load_widened(weights.zero_points.values + column);
  return weights.is_signed ? bytes : (bytes & 0xFF) - 0x80;
}

// Rows of the left operand, each of `runs` runs of `run_pairs` pairs.
struct IntegerRows {
  const int16_t* const* starts;  // Readable up to a multiple of the tile's rows.
  size_t count;
  const size_t* run_offsets;
  size_t runs;
  size_t run_pairs;
};

// Makes a packed panel 16-bit, without its zero points and with zeros in its unused places.
void widen_panel(const IntegerPacking& packing, const int8_t* panel, I16x8 zero_points, int16_t* widened);

// These two write whole tiles, in rows of `kSumColumns`.
void multiply_panel(const IntegerRows& rows, const int16_t* widened, uint32_t* sums);
// Column `c` reads channel `channel + c`. There is one run, and `run_offsets` has the place of each tap.
void multiply_depthwise_panel(const IntegerRows& rows, size_t channel, const int16_t* widened, uint32_t* sums);

// Too few rows to repay widening take the panels as they are packed. Runs must have an even length.
void multiply_few_rows(const IntegerRows& rows, const int8_t* panels, size_t panel_count, const ByteMeaning& weights,
                       size_t column, uint32_t* sums, size_t sum_stride);

}  // namespace tenrec::kernels
