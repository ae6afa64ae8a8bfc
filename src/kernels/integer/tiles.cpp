#include "kernels/integer/tiles.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/simd/simd_bytes.h"

namespace tenrec::kernels {
namespace {

// Four rows of a panel, or one row of four panels.
using Tile = U32x4[kIntegerTileRows][2];

TENREC_INLINE I16x8 splat_pair(const int16_t* from) { return std::bit_cast<I16x8>(I32x4{} + load_as<int32_t>(from)); }

TENREC_INLINE void store_tile(const Tile& tile, uint32_t* sums) {
  TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) {
    store_as(sums + r * kSumColumns, tile[r][0]);
    store_as(sums + r * kSumColumns + kLanes, tile[r][1]);
  }
}

constexpr size_t kStreams = 4;

struct Stream {
  const int8_t* panel;
  uint32_t* sums;
  I16x8 zero_points;
};

[[gnu::noinline]] void multiply_row(const IntegerRows& rows, size_t row, const Stream* streams, size_t sum_offset) {
  Tile tile = {};
  U32x4 row_total = {};
  const I16x8 ones = short_ones();
  const int8_t* b[kStreams];
  TENREC_UNROLL for (size_t s = 0; s < kStreams; ++s) b[s] = streams[s].panel;
  for (size_t run = 0; run < rows.runs; ++run) {
    const int16_t* a = rows.starts[row] + rows.run_offsets[run];
    const int16_t* const end = a + 2 * rows.run_pairs;
    do {
      const I16x8 left = splat_pair(a);
      row_total = add_dot(row_total, left, ones);
      TENREC_UNROLL for (size_t s = 0; s < kStreams; ++s) {
        tile[s][0] = add_dot(tile[s][0], left, load_widened(b[s]));
        tile[s][1] = add_dot(tile[s][1], left, load_widened(b[s] + kPanelColumns));
        advance(b[s], kPairValues);
      }
      advance(a, 2);
    } while (a != end);
  }
  TENREC_UNROLL for (size_t s = 0; s < kStreams; ++s) {
    const I16x8 zeros = streams[s].zero_points;
    uint32_t* to = streams[s].sums + sum_offset;
    store_as(to, tile[s][0] - row_total * std::bit_cast<U32x4>(widen_low(zeros)));
    store_as(to + kLanes, tile[s][1] - row_total * std::bit_cast<U32x4>(widen_high(zeros)));
  }
}

}  // namespace

void for_each_integer_block(size_t blocks, size_t columns, size_t most_columns, uint64_t cost,
                            FunctionRef<void(size_t block, ColumnRange range, size_t thread)> body) {
  const size_t chunks = divide_up(columns, kSumColumns);
  parallel_for(blocks * chunks, cost, [&](size_t item, size_t end, size_t thread) {
    while (item < end) {
      const size_t first = item % chunks;
      const size_t count = std::min(std::min(end - item, chunks - first), most_columns / kSumColumns);
      body(item / chunks, {.begin = first * kSumColumns, .end = std::min(columns, (first + count) * kSumColumns)},
           thread);
      item += count;
    }
  });
}

[[gnu::noinline]] void widen_panel(const IntegerPacking& packing, const int8_t* panel, I16x8 zero_points,
                                   int16_t* widened) {
  const I16x8 low = interleave_low(zero_points, zero_points);
  const I16x8 high = interleave_high(zero_points, zero_points);
  const size_t run_values = divide_up(packing.run_length, 2) * kPairValues;
  for (size_t run = 0; run < packing.runs; ++run) {
    for (const int8_t* end = panel + run_values; panel != end;
         advance(panel, kPairValues), advance(widened, kPairValues)) {
      store_as(widened, load_widened(panel) - low);
      store_as(widened + kPanelColumns, load_widened(panel + kPanelColumns) - high);
    }
    if (packing.run_length % 2 == 0) continue;
    TENREC_UNROLL for (int16_t* last : {widened - kPairValues, widened - kPanelColumns}) {
      store_as(last, load_as<I16x8>(last) & I16x8{-1, 0, -1, 0, -1, 0, -1, 0});
    }
  }
}

[[gnu::noinline]] void multiply_panel(const IntegerRows& rows, const int16_t* widened, uint32_t* sums) {
  const auto [starts, count, run_offsets, runs, run_pairs] = rows;
  for (size_t row = 0; row < count; row += kIntegerTileRows, sums += kIntegerTileRows * kSumColumns) {
    Tile tile = {};
    const int16_t* b = widened;
    for (size_t run = 0; run < opaque(runs); ++run) {
      const int16_t* a[kIntegerTileRows];
      TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) a[r] = starts[row + r] + run_offsets[run];
      const int16_t* const end = b + run_pairs * kPairValues;
      do {
        const auto low = load_as<I16x8>(b);
        const auto high = load_as<I16x8>(b + kPanelColumns);
        TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) {
          const I16x8 left = splat_pair(a[r]);
          tile[r][0] = add_dot(tile[r][0], left, low);
          tile[r][1] = add_dot(tile[r][1], left, high);
          advance(a[r], 2);
        }
        advance(b, kPairValues);
      } while (b != end);
    }
    store_tile(tile, sums);
  }
}

[[gnu::noinline]] void multiply_depthwise_panel(const IntegerRows& rows, size_t channel, const int16_t* widened,
                                                uint32_t* sums) {
  const auto [starts, count, tap_offsets, runs, pairs] = rows;
  for (size_t row = 0; row < count; row += kIntegerTileRows, sums += kIntegerTileRows * kSumColumns) {
    Tile tile = {};
    const int16_t* a[kIntegerTileRows];
    TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) a[r] = opaque(starts[row + r] + channel);
    const size_t* taps = tap_offsets;
    const int16_t* b = widened;
    const int16_t* const end = b + pairs * kPairValues;
    do {
      const auto low = load_as<I16x8>(b);
      const auto high = load_as<I16x8>(b + kPanelColumns);
      TENREC_UNROLL for (size_t r = 0; r < kIntegerTileRows; ++r) {
        const auto first = load_as<I16x8>(a[r] + taps[0]);
        const auto second = load_as<I16x8>(a[r] + taps[1]);
        tile[r][0] = add_dot(tile[r][0], interleave_low(first, second), low);
        tile[r][1] = add_dot(tile[r][1], interleave_high(first, second), high);
      }
      advance(taps, 2);
      advance(b, kPairValues);
    } while (b != end);
    store_tile(tile, sums);
  }
}

// Memory serves several long streams much faster than one, so each takes a share of the panels, in order.
void multiply_few_rows(const IntegerRows& rows, const int8_t* panels, size_t panel_count, const ByteMeaning& weights,
                       size_t column, uint32_t* sums, size_t sum_stride) {
  const size_t panel_bytes = rows.runs * rows.run_pairs * kPairValues;
  const size_t share = divide_up(panel_count, kStreams);
  for (size_t step = 0; step < share; ++step) {
    Stream streams[kStreams];
    for (size_t s = 0; s < kStreams; ++s) {
      const size_t panel = std::min(s * share + step, panel_count - 1);
      streams[s] = {panels + panel * panel_bytes, sums + panel * kPanelColumns,
                    panel_zero_points(weights, column + panel * kPanelColumns)};
    }
    for (size_t row = 0; row < rows.count; ++row) multiply_row(rows, row, streams, row * sum_stride);
  }
}

}  // namespace tenrec::kernels
