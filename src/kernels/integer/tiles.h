#pragma once

#include <cstddef>
#include <cstdint>

#include "base/checked.h"
#include "kernels/gemm/tiles.h"
#include "kernels/integer/integer_product.h"

// The register tiles under integer products. They multiply 16-bit values from which the zero points have been taken,
// so nothing saturates, and one tile serves signed and unsigned bytes. For kernels' .cpp files only.
namespace tenrec::kernels {

constexpr size_t kPanelColumns = 8;
constexpr size_t kPairValues = 2 * kPanelColumns;  // Of a panel, for two places of the depth.
constexpr size_t kIntegerTileRows = 4;

// Sums pass through a buffer in blocks of up to this size.
constexpr size_t kSumRows = 128;
constexpr size_t kSumColumns = 64;
constexpr size_t kSumBytes = kSumRows * kSumColumns * sizeof(uint32_t);

// The height of the fewest like blocks, of whole tiles and `most` rows at most, that cover `rows`.
constexpr size_t integer_block_rows(size_t rows, size_t most) {
  return round_up(divide_up(rows, divide_up(rows, most)), kIntegerTileRows);
}

// Shares out all `columns` of `blocks` blocks, in ranges that start at multiples of `kSumColumns`. That many columns of
// a block take `cost`.
void for_each_integer_block(size_t blocks, size_t columns, size_t most_columns, uint64_t cost,
                            FunctionRef<void(size_t block, ColumnRange range, size_t thread)> body);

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
