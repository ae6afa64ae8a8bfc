#include "kernels/integer/winograd.h"

#include <algorithm>

#include "kernels/integer/epilogue.h"
#include "kernels/integer/tiles.h"

namespace tenrec::kernels {
namespace {

// A panel's sums for one point lie in a buffer like any other's: eight points side by side, and eight more below.
constexpr size_t point_offset(size_t point) {
  return point / 8 * kMostPatches * kSumColumns + point % 8 * kPanelColumns;
}

[[gnu::noinline]] void transform_patch(const int16_t* window, size_t line_stride, size_t channels, int16_t* to,
                                       size_t point_stride) {
  const auto transform = [](I16x8& a, I16x8& b, I16x8& c, I16x8& d) {
    const I16x8 sum = b + c;
    a -= c;
    d = b - d;
    c -= b;
    b = sum;
  };
  for (size_t channel = 0; channel < channels; channel += kShortLanes) {
    I16x8 values[4][4];
    TENREC_UNROLL for (size_t x = 0; x < 4; ++x) {
      TENREC_UNROLL for (size_t y = 0; y < 4; ++y) {
        values[y][x] = load_as<I16x8>(window + y * line_stride + x * channels + channel);
      }
      transform(values[0][x], values[1][x], values[2][x], values[3][x]);
    }
    int16_t* point = to + channel;
    TENREC_UNROLL for (auto& line : values) {
      transform(line[0], line[1], line[2], line[3]);
      TENREC_UNROLL for (const I16x8 value : line) {
        store_as(point, value);
        advance(point, point_stride);
      }
    }
  }
}

[[gnu::noinline]] void transform_panel(const int8_t* panel, size_t channels, I16x8 zero_points, int16_t* to,
                                       size_t point_stride) {
  const size_t tap_stride = channels * kPanelColumns;
  I16x8 zeros = interleave_low(zero_points, zero_points);
  I16x8 next_zeros = interleave_high(zero_points, zero_points);
  for (size_t index = 0; index < tap_stride; index += kShortLanes, std::swap(zeros, next_zeros)) {
    I16x8 taps[3][3];
    const int8_t* tap = panel + index;
    TENREC_UNROLL for (auto& line : taps) {
      TENREC_UNROLL for (I16x8& value : line) {
        value = load_widened(tap) - zeros;
        advance(tap, tap_stride);
      }
    }
    int16_t* point = to + index;
    const auto store_line = [&](I16x8 a, I16x8 b, I16x8 c) {
      TENREC_UNROLL for (const I16x8 value : {a, a + c + b, a + c - b, c}) {
        store_as(point, value);
        advance(point, point_stride);
      }
    };
    const auto& [a, b, c] = taps;
    store_line(a[0], a[1], a[2]);
    store_line(a[0] + c[0] + b[0], a[1] + c[1] + b[1], a[2] + c[2] + b[2]);
    store_line(a[0] + c[0] - b[0], a[1] + c[1] - b[1], a[2] + c[2] - b[2]);
    store_line(c[0], c[1], c[2]);
  }
}

// The patches' upper lines of pixels fill the first half of `sums`, and their lower ones the second.
[[gnu::noinline]] void gather_sums(const uint32_t* points, size_t patches, uint32_t* sums) {
  const auto transform = [](I32x4 a, I32x4 b, I32x4 c, I32x4 d, I32x4& first, I32x4& second) {
    const I32x4 half_sum = (b + c) >> 1;
    first = a + half_sum;
    second = half_sum - c - d;
  };
  for (size_t index = 0; index < 2 * patches; ++index) {
    const uint32_t* from = opaque(points + index / 2 * kSumColumns + index % 2 * kLanes);
    const auto point = [&](size_t y, size_t x) { return load_as<I32x4>(from + point_offset(4 * y + x)); };
    I32x4 lines[2][4];
    TENREC_UNROLL for (size_t x = 0; x < 4; ++x) {
      transform(point(0, x), point(1, x), point(2, x), point(3, x), lines[0][x], lines[1][x]);
    }
    uint32_t* to = opaque(sums + index / 2 * 2 * kSumColumns + index % 2 * kLanes);
    TENREC_UNROLL for (size_t y = 0; y < 2; ++y) {
      I32x4 pixels[2];
      transform(lines[y][0], lines[y][1], lines[y][2], lines[y][3], pixels[0], pixels[1]);
      store_as(to + y * 2 * kMostPatches * kSumColumns, pixels[0]);
      store_as(to + (y * 2 * kMostPatches + 1) * kSumColumns, pixels[1]);
    }
  }
}

}  // namespace

void IntegerWinogradPlan::operator()(const IntegerOperands& operands) const {
  input_.fill(operands.x, operands.x_meaning, reinterpret_cast<int16_t*>(operands.scratch));
  for_each_integer_block(divide_up(patches_, block_patches_), packing_.columns, SIZE_MAX,
                         uint64_t{block_patches_} * packing_.inputs * kSumColumns,
                         [&](size_t block, ColumnRange range, size_t thread) {
                           run_block(operands, block * block_patches_, range, thread);
                         });
}

[[gnu::noinline]] void IntegerWinogradPlan::run_block(const IntegerOperands& operands, size_t first, ColumnRange range,
                                                      size_t thread) const {
  std::byte* const own = operands.scratch + input_.bytes() + thread * thread_bytes_;
  auto* const sums = reinterpret_cast<uint32_t*>(own);
  auto* const points = reinterpret_cast<uint32_t*>(own + kSumBytes);
  auto* const weights = reinterpret_cast<int16_t*>(own + 2 * kSumBytes);
  int16_t* const inputs = weights + kPatchPoints * weight_stride_;
  const size_t channels = packing_.inputs;
  const size_t count = std::min(block_patches_, patches_ - first);

  const int16_t* starts[kMostPatches];
  input_.find_windows(reinterpret_cast<const int16_t*>(operands.scratch), first, count, starts);
  for (size_t patch = 0; patch < round_up(count, kIntegerTileRows); ++patch) {
    transform_patch(starts[patch], input_.tap_offset(4), channels, inputs + patch * channels, input_stride_);
    starts[patch] = inputs + patch * channels;
  }
  for (size_t chunk = range.begin; chunk < range.end; chunk += kSumColumns) {
    const size_t columns = std::min(kSumColumns, range.end - chunk);
    for (size_t column = chunk; column < chunk + columns; column += kPanelColumns) {
      transform_panel(operands.packed + column / kPanelColumns * packing_.panel_bytes, channels,
                      panel_zero_points(operands.weight_meaning, column), weights, weight_stride_);
      for (size_t point = 0; point < kPatchPoints; ++point) {
        const size_t offset = point * input_stride_;
        multiply_panel({.starts = starts, .count = count, .run_offsets = &offset, .runs = 1, .run_pairs = channels / 2},
                       weights + point * weight_stride_, points + point_offset(point));
      }
      gather_sums(points, count, sums + (column - chunk));
    }
    finish(IntegerEpilogue(operands, packing_.columns, chunk, columns), sums, first, first + count);
  }
}

// Patches at the edges may have pixels that aren't outputs.
void IntegerWinogradPlan::finish(const IntegerEpilogue& epilogue, uint32_t* sums, size_t patch, size_t end) const {
  const size_t across = divide_up(width_, 2);
  const size_t down = divide_up(height_, 2);
  while (patch < end) {
    const size_t count = std::min(end - patch, across - patch % across);
    const size_t x = patch % across * 2;
    const size_t y = patch / across % down * 2;
    const size_t pixel = (patch / across / down * height_ + y) * width_ + x;
    for (size_t line = 0; line < 2 && y + line < height_; ++line) {
      epilogue.finish(sums + line * 2 * kMostPatches * kSumColumns, kSumColumns, pixel + line * width_,
                      std::min(2 * count, width_ - x));
    }
    patch += count;
    sums += 2 * count * kSumColumns;
  }
}

}  // namespace tenrec::kernels
