#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/function.h"
#include "kernels/gemm/gemm.h"
#include "kernels/simd/basics.h"

// How other kernels feed the register tiles of matrix products: in blocks of rows, against panels of columns. All of it
// is the same in every engine.
namespace tenrec::kernels {

constexpr size_t kWidestPanel = 16;
// Up to this many columns are panels of one column each, multiplied as dot products.
constexpr size_t kMostDotColumns = 2;

// Packs some rows of a right operand that has `depth` rows in all.
void pack_rows(const StridedMatrix& rows, size_t first_row, size_t depth, float scale, float* packed);

// Copies a matrix into rows `stride` apart, which is a multiple of four.
void copy_by_rows(const StridedMatrix& matrix, float* to, size_t stride);

constexpr size_t kMostBlockRows = 96;
// The heights of all common tiles divide this.
constexpr size_t kRowMultiple = 12;
constexpr size_t kTallestTile = 8;

// How many of `rows` rows to take at a time, so that they stay in the second-level cache while the panels pass.
size_t block_rows(size_t rows, size_t row_floats, size_t block_floats = size_t{56} * 1024);

// A row of the left operand is `count` runs of `length` floats. A convolution's rows are windows of its input.
struct Runs {
  static constexpr size_t kOnlyOffset = 0;

  size_t length = 0;
  size_t count = 1;
  const size_t* offsets = &kOnlyOffset;  // Of each run, from the start of the row.
};

// Some rows of the left operand, which may lie anywhere, and the row of the result that each makes.
struct RowBlock {
  struct Row {
    const float* start;
    size_t result_row;
  };

  explicit RowBlock(const Runs& runs) : runs(runs) {}

  // Evenly spaced rows, which make evenly spaced rows of the result.
  void add_rows(size_t added, const float* start, size_t stride, size_t result_row, size_t result_step) {
    Row* row = &rows[count];
    count += added;
    for (size_t i = 0; i < added; ++i) row[i] = {start + i * stride, result_row + i * result_step};
  }

  Runs runs;
  size_t count = 0;
  std::array<Row, kMostBlockRows + kTallestTile> rows;
};

// Columns [begin, end), which start and end with a panel.
struct ColumnRange {
  size_t begin;
  size_t end;
};

// Computes some columns of `product`, with these blocks of rows standing in for its left operand.
void multiply_blocks(std::span<RowBlock> blocks, const Gemm& product, ColumnRange range);

constexpr uint64_t kProductsPerCycle = 8;

// Shares out all `columns` of `blocks` blocks, in ranges narrow enough for their results to stay in cache.
void for_each_block(size_t blocks, size_t columns, uint64_t products_per_column,
                    FunctionRef<void(size_t block, ColumnRange range, size_t thread)> body);

// Whether the tiles leave an activation to `apply_unary`.
constexpr bool runs_afterwards(const Unary& activation) {
  using enum UnaryOp;
  return activation.op != Identity && activation.op != Clip && activation.op != LeakyRelu && activation.op != HardSwish;
}

// To `rows` rows of `columns` floats, where they lie.
void apply_to_rows(const Unary& function, float* start, size_t stride, size_t rows, size_t columns);

}  // namespace tenrec::kernels
