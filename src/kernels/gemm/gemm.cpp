#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/gemm/gemm_blocks.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

// Each of these packs the first `depth` rows of four columns, from `from`, into a panel `width` wide.

[[gnu::noinline]] void pack_along_rows(const float* from, size_t row_stride, size_t depth, F32x4 scale, float* to,
                                       size_t width) {
  for (size_t k = 0; k < depth; ++k, from += row_stride, to += width) store(to, load(from) * scale);
}

[[gnu::noinline]] void pack_along_columns(const float* from, size_t column_stride, size_t depth, F32x4 scale, float* to,
                                          size_t width) {
  for (size_t k = 0; k < depth; k += kLanes, from += kLanes) {
    F32x4 block[kLanes];
    TENREC_UNROLL for (size_t i = 0; i < kLanes; ++i) block[i] = load(from + i * column_stride) * scale;
    transpose_4x4(block[0], block[1], block[2], block[3]);
    TENREC_UNROLL for (const F32x4 row : block) {
      store(to, row);
      to += width;
    }
  }
}

// Packs up to four columns, starting at `column`. Those past the last are zeros.
void pack_strip(const StridedMatrix& b, size_t column, float scale, float* to, size_t width) {
  const float* from = b.data + column * b.column_stride;
  const size_t lanes = std::min(width, kLanes);
  const size_t present = std::min(lanes, b.columns - column);
  size_t done = 0;
  if (present == kLanes && b.column_stride == 1) {
    done = b.rows;
    pack_along_rows(from, b.row_stride, done, splat(scale), to, width);
  } else if (present == kLanes && b.row_stride == 1) {
    done = b.rows / kLanes * kLanes;
    pack_along_columns(from, b.column_stride, done, splat(scale), to, width);
  }
  for (size_t k = done; k < b.rows; ++k) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      to[k * width + lane] = lane < present ? from[k * b.row_stride + lane * b.column_stride] * scale : 0;
    }
  }
}

}  // namespace

size_t packed_size(size_t depth, size_t columns) {
  return checked_size(depth, columns <= kMostDotColumns ? columns : round_up<uint64_t>(columns, kLanes));
}

[[gnu::noinline]] void pack_block(const StridedMatrix& block, const BlockPlace& place, float scale, float* packed) {
  if (block.rows == 0) return;
  for (size_t column = 0; column < place.first_column + block.columns;) {
    const size_t width = panel_width(place.columns - column);
    float* panel = packed + column * place.depth + place.first_row * width;
    for (size_t strip = 0; strip < width; strip += kLanes) {
      // It wraps for a strip before the block.
      const size_t in_block = column + strip - place.first_column;
      if (in_block < block.columns) pack_strip(block, in_block, scale, panel + strip, width);
    }
    column += width;
  }
}

void pack_rows(const StridedMatrix& rows, size_t first_row, size_t depth, float scale, float* packed) {
  pack_block(rows, {.first_row = first_row, .depth = depth, .columns = rows.columns}, scale, packed);
}

void pack_right(const StridedMatrix& b, float* packed, float scale) { pack_rows(b, 0, b.rows, scale, packed); }

void copy_by_rows(const StridedMatrix& matrix, float* to, size_t stride) {
  for (size_t column = 0; column < matrix.columns; column += kLanes) pack_strip(matrix, column, 1, to + column, stride);
}

void gemm(const Gemm& product) {
  const size_t height = block_rows(product.rows, product.depth);
  // Fetching the weights costs about as much as one more row.
  for_each_block(divide_up(product.rows, height), product.columns, uint64_t{height + 1} * product.depth,
                 [&](size_t index, ColumnRange range, size_t) {
                   RowBlock block({.length = product.depth});
                   const size_t first = index * height;
                   block.add_rows(std::min(height, product.rows - first), product.a + first * product.a_stride,
                                  product.a_stride, first, 1);
                   multiply_blocks({&block, 1}, product, range);
                 });
}

}  // namespace tenrec::kernels
