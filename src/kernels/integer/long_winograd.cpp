#include "kernels/integer/long_winograd.h"

#include <algorithm>

#include "kernels/integer/tiles.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kShorts = sizeof(I16x8) / sizeof(int16_t);

TENREC_INLINE void store_points(const I16x8 (&values)[kLongPoints], int16_t* to, size_t stride) {
  TENREC_UNROLL for (const I16x8 value : values) {
    store_as(to, value);
    advance(to, stride);
  }
}

// Writes whole vectors.
[[gnu::noinline]] void transform_inputs(const int16_t* window, size_t tap_stride, size_t channels, int16_t* to,
                                        size_t point_stride) {
  for (size_t channel = 0; channel < channels; channel += kShorts) {
    I16x8 d[kLongPoints];
    const int16_t* from = window + channel;
    TENREC_UNROLL for (I16x8& value : d) {
      value = load_as<I16x8>(from);
      advance(from, tap_stride);
    }
    const I16x8 even = d[4] - d[2];
    const I16x8 odd = d[3] - d[1];
    const I16x8 far_even = d[4] - d[2] * 4;
    const I16x8 far_odd = d[3] - d[1] * 4;
    store_points({even + (d[0] - d[2]) * 4, far_even + far_odd, far_even - far_odd, even + odd + odd, even - odd - odd,
                  d[5] - d[3] - odd * 4},
                 to + channel, point_stride);
  }
}

// One chunk of a panel, which has `present` of its `taps` taps.
[[gnu::noinline]] void transform_weights(const int8_t* panel, size_t tap_stride, size_t present, size_t taps,
                                         I16x8 zero_points, int16_t* to, size_t point_stride) {
  I16x8 zeros = interleave_low(zero_points, zero_points);
  I16x8 next_zeros = interleave_high(zero_points, zero_points);
  for (size_t index = 0; index < tap_stride; index += kShorts, std::swap(zeros, next_zeros)) {
    I16x8 g[4];
    TENREC_UNROLL for (size_t t = 0; t < 4; ++t) {
      g[t] = t < present ? load_widened(panel + t * tap_stride + index) - zeros : I16x8{};
    }
    const I16x8 even = g[0] + g[2];
    const I16x8 odd = g[1] + g[3];
    const I16x8 far_even = g[0] + g[2] * 4;
    const I16x8 far_odd = (g[1] + g[3] * 4) * 2;
    store_points({g[0], even + odd, even - odd, far_even + far_odd, far_even - far_odd, taps == 4 ? g[3] : g[2]},
                 to + index, point_stride);
  }
}

// The sums of one item and panel, at the points side by side, become its outputs, `stride` apart.
[[gnu::noinline]] void gather_item(const uint32_t* points, size_t outputs, uint32_t* sums, size_t stride) {
  constexpr uint32_t kInverseOfThree = 0xAAAAAAAB;
  for (size_t half = 0; half < kPanelColumns; half += kLanes) {
    const auto at = [&](size_t point) { return load_as<U32x4>(points + point * kPanelColumns + half); };
    const U32x4 near_sum = (at(1) + at(2)) * 4;
    const U32x4 near_difference = (at(1) - at(2)) * 4;
    const U32x4 far_sum = at(3) + at(4);
    const U32x4 far_difference = at(3) - at(4);
    const U32x4 last = at(5) * 24;
    const auto put = [&](size_t output, U32x4 multiple) {
      store_as(sums + output * stride + half, std::bit_cast<I32x4>(multiple * kInverseOfThree) >> 3);
    };
    put(0, at(0) * 6 - near_sum + far_sum);
    put(1, far_difference * 2 - near_difference);
    put(2, far_sum * 4 - near_sum + (outputs == 3 ? last : U32x4{}));
    if (outputs == 4) put(3, far_difference * 8 - near_difference + last);
  }
}

}  // namespace

void LongWinogradPlan::operator()(const IntegerOperands& operands) const {
  input_.fill(operands.x, operands.x_meaning, reinterpret_cast<int16_t*>(operands.scratch));
  for_each_integer_block(
      divide_up(sets_, block_sets_), packing_.columns, SIZE_MAX,
      uint64_t{block_sets_} * along_.dilation * depth_ * kSumColumns / 2,
      [&](size_t block, ColumnRange range, size_t thread) { run_block(operands, block * block_sets_, range, thread); });
}

[[gnu::noinline]] void LongWinogradPlan::run_block(const IntegerOperands& operands, size_t first_set, ColumnRange range,
                                                   size_t thread) const {
  auto* const points = reinterpret_cast<uint32_t*>(operands.scratch + input_.bytes() + thread * thread_bytes_);
  uint32_t* const sums = points + kMostItems * kSumColumns;
  auto* const weights = reinterpret_cast<int16_t*>(points + kLongSums);
  int16_t* const inputs = weights + kLongPoints * weight_stride_;
  const size_t channels = packing_.inputs;
  const size_t dilation = along_.dilation;
  const size_t end_set = std::min(sets_, first_set + block_sets_);
  const size_t count = (end_set - first_set) * dilation;
  const auto first_output = [&](size_t item) { return item / dilation * dilation * item_outputs_ + item % dilation; };

  const int16_t* starts[kMostItems];
  for (size_t item = 0; item < round_up(count, kIntegerTileRows); ++item) {
    starts[item] = inputs + std::min(item, count - 1) * depth_;
    if (item >= count) continue;
    const int16_t* windows[kIntegerTileRows];
    input_.find_windows(reinterpret_cast<const int16_t*>(operands.scratch), first_output(first_set * dilation + item),
                        1, windows);
    for (size_t chunk = 0; chunk * channels < depth_; ++chunk) {
      transform_inputs(windows[0] + input_.tap_offset(chunk * chunk_taps_), dilation * channels, channels,
                       inputs + item * depth_ + chunk * channels, input_stride_);
    }
  }
  const size_t tap_stride = channels * kPanelColumns;
  for (size_t first = range.begin; first < range.end; first += kSumColumns) {
    const size_t columns = std::min(kSumColumns, range.end - first);
    for (size_t column = first; column < first + columns; column += kPanelColumns) {
      const int8_t* const panel = operands.packed + column / kPanelColumns * packing_.panel_bytes;
      for (size_t chunk = 0; chunk * channels < depth_; ++chunk) {
        const size_t tap = chunk % chunks_ * chunk_taps_;
        transform_weights(panel + (chunk / chunks_ * along_.taps + tap) * tap_stride, tap_stride,
                          std::min(chunk_taps_, along_.taps - tap), chunk_taps_,
                          panel_zero_points(operands.weight_meaning, column), weights + chunk * tap_stride,
                          weight_stride_);
      }
      for (size_t point = 0; point < kLongPoints; ++point) {
        const size_t offset = point * input_stride_;
        multiply_panel({.starts = starts, .count = count, .run_offsets = &offset, .runs = 1, .run_pairs = depth_ / 2},
                       weights + point * weight_stride_, points + point * kPanelColumns);
      }
      for (size_t item = 0; item < count; ++item) {
        gather_item(points + item * kSumColumns, item_outputs_,
                    sums + first_output(item) * kSumColumns + column - first, dilation * kSumColumns);
      }
    }
    finish(IntegerEpilogue(operands, packing_.columns, first, columns), sums, first_set, end_set);
  }
}

// The last set of a line may have pixels that aren't outputs.
void LongWinogradPlan::finish(const IntegerEpilogue& epilogue, uint32_t* sums, size_t set, size_t end) const {
  const size_t set_outputs = item_outputs_ * along_.dilation;
  while (set < end) {
    const size_t count = std::min(end - set, line_sets_ - set % line_sets_);
    const size_t place = set % line_sets_ * set_outputs;
    epilogue.finish(sums, kSumColumns, set / line_sets_ * along_.output + place,
                    std::min(count * set_outputs, along_.output - place));
    set += count;
    sums += count * set_outputs * kSumColumns;
  }
}

}  // namespace tenrec::kernels
