#pragma once

#include <cstddef>
#include <cstdint>

#include "base/checked.h"
#include "kernels/gemm/row_blocks.h"

// How an integer product is cut into panels, tiles and blocks, which is the same in every engine.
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

}  // namespace tenrec::kernels
