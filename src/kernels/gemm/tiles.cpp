#include "kernels/gemm/tiles.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "base/thread_pool.h"

namespace tenrec::kernels {
namespace {

// One panel of a product, with the result and the epilogue moved to its first column.
struct Panel {
  Panel(const Gemm& product, size_t column)
      : width(panel_width(product.columns - column)),
        c(product.c + column),
        c_stride(product.c_stride),
        epilogue(product.epilogue.from(0, column)),
        activation(epilogue.activation, epilogue.slopes) {
    if (product.plain_b != nullptr) {
      width = std::max(width, kLanes);
      b = product.plain_b + column;
      b_stride = product.b_stride;
    } else {
      b = product.packed_b + column * product.depth;
      b_stride = width;
    }
    missing = width - std::min(width, product.columns - column);
  }

  size_t width;
  size_t missing;  // Lanes of the last vector that lie past the last column.
  const float* b;
  size_t b_stride;
  float* c;
  size_t c_stride;
  Epilogue epilogue;
  TileActivation activation;
};

template <size_t kRows, size_t kVectors>
using Sums = F32x4[kRows][kVectors];

template <size_t kRows, size_t kVectors>
TENREC_INLINE void start_from_bias(Sums<kRows, kVectors>& sums, const float* bias) {
  static constexpr float kZeros[kWidestPanel] = {};
  if (bias == nullptr) bias = kZeros;
  TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
    const F32x4 start = load(bias + v * kLanes);
    TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) sums[r][v] = start;
  }
}

template <size_t kRows, size_t kVectors>
TENREC_INLINE void finish(Sums<kRows, kVectors>& sums, const RowBlock::Row* rows, const Panel& panel) {
  if (panel.epilogue.residual != nullptr) {
    TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const float* residual = panel.epilogue.residual + rows[r].result_row * panel.epilogue.residual_stride;
      TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] += load(residual + v * kLanes);
    }
  }
  panel.activation.apply(sums, 0);
  float* const c = panel.c;
  const size_t c_stride = panel.c_stride;
  const size_t missing = panel.missing;
  constexpr size_t kLast = kVectors - 1;
  TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
    float* to = c + rows[r].result_row * c_stride;
    TENREC_UNROLL for (size_t v = 0; v < kLast; ++v) store(to + v * kLanes, sums[r][v]);
    if (missing == 0) [[likely]] {
      store(to + kLast * kLanes, sums[r][kLast]);
    } else {
      store_first(to + kLast * kLanes, sums[r][kLast], kLanes - missing);
    }
  }
}

template <size_t kRows, size_t kVectors>
[[gnu::noinline]] void multiply_tiles(const RowBlock& block, size_t count, const Panel& panel) {
  const RowBlock::Row* const end = block.rows.data() + count;
  for (const RowBlock::Row* rows = block.rows.data(); rows < end; rows += kRows) {
    Sums<kRows, kVectors> sums;
    start_from_bias(sums, panel.epilogue.bias);
    const float* b = panel.b;
    const size_t b_stride = panel.b_stride;
    for (size_t run = 0; run < block.runs.count; ++run) {
      const float* a[kRows];
      TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) a[r] = rows[r].start + block.runs.offsets[run];
      const float* const run_end = a[0] + block.runs.length;
      do {
        F32x4 right[kVectors];
        TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) right[v] = load(b + v * kLanes);
        TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
          const F32x4 left = splat(*a[r]);
          TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[r][v] = multiply_add(left, right[v], sums[r][v]);
          advance(a[r], 1);
        }
        advance(b, b_stride);
      } while (a[0] != run_end);
    }
    finish(sums, rows, panel);
  }
}

TENREC_INLINE void finish_dots(F32x4* sums, const RowBlock::Row* rows, const Panel& panel) {
  const Epilogue& epilogue = panel.epilogue;
  transpose_4x4(sums[0], sums[1], sums[2], sums[3]);
  F32x4 totals[] = {(sums[0] + sums[1]) + (sums[2] + sums[3])};
  if (epilogue.bias != nullptr) totals[0] += splat(*epilogue.bias);
  if (epilogue.residual != nullptr) {
    const auto residual = [&](size_t r) { return epilogue.residual[rows[r].result_row * epilogue.residual_stride]; };
    totals[0] += F32x4{residual(0), residual(1), residual(2), residual(3)};
  }
  TileActivation(epilogue.activation_of(0)).apply(totals, 0);
  float* const c = panel.c;
  const size_t c_stride = panel.c_stride;
  TENREC_UNROLL for (size_t r = 0; r < kLanes; ++r) c[rows[r].result_row * c_stride] = totals[0][r];
}

// A panel of one column would leave three lanes idle, so its vectors run along the depth instead.
[[gnu::noinline]] void multiply_dots(const RowBlock& block, size_t count, const Panel& panel) {
  constexpr size_t kRows = kTallestTile;
  static_assert(kRows == 2 * kLanes);
  const size_t tail = block.runs.length % kLanes;
  const size_t whole = block.runs.length - tail;
  const I32x4 in_tail = I32x4{0, 1, 2, 3} < static_cast<int32_t>(tail);
  const auto load_tail = [&](const float* from) {
    return std::bit_cast<F32x4>(std::bit_cast<I32x4>(load(from)) & in_tail);
  };
  const RowBlock::Row* const end = block.rows.data() + count;
  for (const RowBlock::Row* rows = block.rows.data(); rows < end; rows += kRows) {
    F32x4 sums[kRows] = {};
    const float* b = panel.b;
    for (size_t run = 0; run < block.runs.count; ++run) {
      const float* a[kRows];
      TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) a[r] = rows[r].start + block.runs.offsets[run];
      for (const float* const whole_end = b + whole; b != whole_end; advance(b, kLanes)) {
        const F32x4 right = load(b);
        TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) {
          sums[r] = multiply_add(load(a[r]), right, sums[r]);
          advance(a[r], kLanes);
        }
      }
      if (tail != 0) {
        const F32x4 right = load_tail(b);
        TENREC_UNROLL for (size_t r = 0; r < kRows; ++r) sums[r] = multiply_add(load_tail(a[r]), right, sums[r]);
        b += tail;
      }
    }
    finish_dots(sums, rows, panel);
    finish_dots(sums + kLanes, rows + kLanes, panel);
  }
}

// A lone row has too few sums in one panel to hide their latency, so it takes several neighbouring strips of
// `kPanelWidth` columns at once. Memory also serves several streams faster than one.
struct Strips {
  static constexpr size_t kMost = kFusedMultiplyAdd ? 3 : 2;

  struct Strip {
    const float* b;
    size_t b_stride;
    size_t column;
  };

  size_t count = 0;
  Strip strips[kMost];
};

// For the block's last row. It adds in the same order as the tiles do.
[[gnu::noinline]] void multiply_lone_row(const RowBlock& block, const Strips& strips, const Gemm& product) {
  constexpr size_t kVectors = kPanelWidth / kLanes;
  const RowBlock::Row row = block.rows[block.count - 1];
  const Epilogue epilogue = product.epilogue.from(row.result_row, 0);
  Sums<1, kVectors> sums[Strips::kMost];
  const float* b[Strips::kMost];
  size_t b_strides[Strips::kMost];
  TENREC_UNROLL for (size_t s = 0; s < Strips::kMost; ++s) {
    const Strips::Strip& strip = strips.strips[s < strips.count ? s : 0];
    start_from_bias(sums[s], epilogue.from(0, strip.column).bias);
    b[s] = strip.b;
    b_strides[s] = strip.b_stride;
  }
  for (size_t run = 0; run < block.runs.count; ++run) {
    const float* a = row.start + block.runs.offsets[run];
    for (const float* const end = a + block.runs.length; a != end; advance(a, 1)) {
      const F32x4 left = splat(*a);
      TENREC_UNROLL for (size_t s = 0; s < Strips::kMost; ++s) {
        TENREC_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          sums[s][0][v] = multiply_add(left, load(b[s] + v * kLanes), sums[s][0][v]);
        }
        advance(b[s], b_strides[s]);
      }
    }
  }

  F32x4 totals[Strips::kMost * kVectors];
  TENREC_UNROLL for (size_t i = 0; i < std::size(totals); ++i) totals[i] = sums[i / kVectors][0][i % kVectors];
  const TileActivation activation(epilogue.activation, epilogue.slopes);
  float* const c = product.c + row.result_row * product.c_stride;
  const size_t end = std::min(product.columns, strips.strips[0].column + strips.count * kPanelWidth);
  const F32x4* next = totals;
  for (size_t column = strips.strips[0].column; column < end; column += kLanes) {
    F32x4 total[] = {*next++};
    if (epilogue.residual != nullptr) total[0] += load(epilogue.residual + column);
    activation.apply(total, column);
    store_up_to(c + column, total[0], end - column);
  }
}

struct Tile {
  size_t rows;
  void (*multiply)(const RowBlock&, size_t count, const Panel&);
};

template <size_t kRows, size_t kVectors>
constexpr Tile kTile{kRows, multiply_tiles<kRows, kVectors>};
constexpr Tile kDots{kTallestTile, multiply_dots};

// By the panel's width in vectors. On x86 a tile's sums and operands must fit 15 registers even if the compiler loads
// all operands first, as some do; a tile that spills runs at half the speed.
constexpr Tile kSmallTiles[] = {kDots, kTile<6, 1>, kTile<4, 2>, kTile<3, 3>, kTile<2, 4>};
constexpr Tile kLargeTiles[] = {kDots, kTile<6, 1>, kTile<8, 2>, kTile<6, 3>, kTile<4, 4>};

// x86 alone sets the sign of a NaN that it makes.
RegisterFile probe_register_file() {
  const volatile float infinity = std::numeric_limits<float>::infinity();
  const float same = infinity;
  return std::signbit(infinity - same) ? RegisterFile::Small : RegisterFile::Large;
}

RegisterFile host_registers = probe_register_file();

void activate_block(const RowBlock& block, const Gemm& product, ColumnRange range) {
  for (size_t first = 0, next = 1; first < block.count; first = next++) {
    const size_t row = block.rows[first].result_row;
    while (next < block.count && block.rows[next].result_row == row + (next - first)) ++next;
    apply_to_rows(product.epilogue.activation, product.c + row * product.c_stride + range.begin, product.c_stride,
                  next - first, range.end - range.begin);
  }
}

}  // namespace

RegisterFile register_file() { return host_registers; }

void force_register_file(RegisterFile file) { host_registers = file; }

size_t block_rows(size_t rows, size_t row_floats, size_t block_floats) {
  const size_t fitting = block_floats / std::max<size_t>(row_floats, 1) / kRowMultiple * kRowMultiple;
  const size_t most = std::clamp(fitting, 2 * kRowMultiple, kMostBlockRows);
  if (rows <= most) return std::max<size_t>(rows, 1);
  return round_up(divide_up(rows, divide_up(rows, most)), kRowMultiple);
}

void multiply_blocks(std::span<RowBlock> blocks, const Gemm& product, ColumnRange range) {
  for (RowBlock& block : blocks) {
    if (block.count == 0) continue;
    if (block.runs.length == 0) block.runs.count = 0;
    // The last tile makes its last row several times, rather than having a shorter variant.
    const RowBlock::Row last = block.rows[block.count - 1];
    TENREC_UNROLL for (size_t i = 0; i + 1 < kTallestTile; ++i) block.rows[block.count + i] = last;
  }

  const Tile* tiles = host_registers == RegisterFile::Small ? kSmallTiles : kLargeTiles;
  const RowBlock& first = blocks.front();
  const bool has_lone_row = first.count == 1 || (range.end - range.begin > kWidestPanel &&
                                                 first.count % tiles[kPanelWidth / kLanes].rows == 1);
  Strips strips;
  for (size_t column = range.begin; column < range.end;) {
    const Panel panel(product, column);
    const bool leaves_row = has_lone_row && panel.width > 1;
    for (const RowBlock& block : blocks) {
      const size_t count = block.count - (leaves_row && &block == &first ? 1 : 0);
      if (count > 0) tiles[panel.width / kLanes].multiply(block, count, panel);
    }
    for (size_t offset = 0; leaves_row && offset < panel.width; offset += kPanelWidth) {
      strips.strips[strips.count++] = {panel.b + offset, panel.b_stride, column + offset};
      if (strips.count < Strips::kMost) continue;
      multiply_lone_row(first, strips, product);
      strips.count = 0;
    }
    column += panel.width;
  }
  if (strips.count > 0) multiply_lone_row(first, strips, product);
  if (!runs_afterwards(product.epilogue.activation)) return;
  for (const RowBlock& block : blocks) activate_block(block, product, range);
}

void for_each_block(size_t blocks, size_t columns, uint64_t products_per_column,
                    FunctionRef<void(size_t block, ColumnRange range, size_t thread)> body) {
  constexpr size_t kMostPanels = 24;
  if (columns == 0) return;
  const size_t panels = columns <= kWidestPanel ? 1 : 1 + divide_up(columns - kWidestPanel, kPanelWidth);
  const uint64_t cost = products_per_column * kPanelWidth / kProductsPerCycle + 1;
  parallel_for(blocks * panels, cost, [&](size_t begin, size_t end, size_t thread) {
    while (begin < end) {
      const size_t first = begin % panels;
      const size_t count = std::min({end - begin, panels - first, kMostPanels});
      const size_t end_column = first + count == panels ? columns : (first + count) * kPanelWidth;
      body(begin / panels, {.begin = first * kPanelWidth, .end = end_column}, thread);
      begin += count;
    }
  });
}

void apply_to_rows(const Unary& function, float* start, size_t stride, size_t rows, size_t columns) {
  if (stride == columns) {
    apply_unary(function, start, start, rows * columns);
    return;
  }
  for (size_t row = 0; row < rows; ++row, start += stride) apply_unary(function, start, start, columns);
}

}  // namespace tenrec::kernels
