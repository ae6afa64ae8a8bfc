#include "kernels/convolution/winograd_repair.h"

#include <algorithm>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {
namespace {

// A thread restores a panel for no fewer pixels than these.
constexpr size_t kPixelsInShare = 2048;

// Writes whole vectors, so up to three floats too many.
[[gnu::noinline]] void add_multiple(const float* from, float factor, float* to, size_t count) {
  for (size_t at = 0; at < count; at += kLanes)
    store(to + at, multiply_add(load(from + at), splat(factor), load(to + at)));
}

}  // namespace

// Its rows go by tap of the transform, and then as those of a point do. A nested scheme has the column tap in between.
void WinogradRepair::restore_panel(const float* packed, size_t column, float* panel) const {
  const size_t size = depth * panel_width(outputs - column);
  const size_t inner_taps = nested ? transform.taps : 1;
  const WinogradTransform::Factors factors = transform.restoring_factors();
  for (size_t tap = 0; tap < transform.taps * inner_taps; ++tap, panel += size) {
    zero_vectors(panel, size);
    for (size_t point = 0; point < transform.taps * inner_taps; ++point) {
      const size_t outer = point / inner_taps;
      const size_t inner = point % inner_taps;
      float factor = factors[tap / inner_taps][outer] * (nested ? factors[tap % inner_taps][inner] : 1);
      if (late) factor = point == tap ? 1 : 0;
      if (factor != 0)
        add_multiple(packed + (outer * column_points + inner) * point_weights + column * depth, factor, panel, size);
    }
  }
}

[[gnu::noinline]] void WinogradRepair::copy_window(const float* x, size_t image_pixel, size_t row, size_t column,
                                                   float* to) const {
  const ConvolutionAxis& rows = images_.inner;
  for (size_t first_tap = 0; first_tap < transform.taps; ++first_tap) {
    for (size_t tap = first_tap; tap < chunks * transform.taps; tap += transform.taps) {
      const size_t from_row = rows.input_position(row, tap);
      for (size_t column_tap = 0; column_tap < column_taps; ++column_tap, to += inputs) {
        const size_t from_column = columns_.input_position(column, column_tap);
        if (tap < row_taps && from_row < rows.input && from_column < columns_.input) {
          copy_vectors(x + (image_pixel + from_row * rows.input_step + from_column) * inputs, to, inputs);
        } else {
          zero_vectors(to, inputs);
        }
      }
    }
  }
}

[[gnu::noinline]] void WinogradRepair::repair_pixels(const ConvolutionOperands& operands, size_t first_column,
                                                     size_t begin, size_t end, float* scratch) const {
  const auto* verdicts = reinterpret_cast<const uint8_t*>(operands.scratch);
  const ConvolutionAxis& rows = images_.inner;
  RowBlock suspects({.length = plain_depth_});
  RowBlock empties({.length = 0});
  bool has_panel = false;
  const auto multiply = [&](RowBlock& block) {
    if (block.count == 0) return;
    if (&block == &suspects && !std::exchange(has_panel, true)) restore_panel(operands.packed, first_column, scratch);
    const size_t columns = outputs - first_column;
    multiply_blocks({&block, 1},
                    {.columns = columns,
                     .depth = plain_depth_,
                     .packed_b = scratch,
                     .c = operands.y + first_column,
                     .c_stride = operands.y_stride,
                     .epilogue = operands.epilogue.from(0, first_column)},
                    {.begin = 0, .end = std::min(columns, panel_width(columns))});
    block.count = 0;
  };
  for (size_t pixel = begin; pixel < end; ++pixel) {
    if (verdicts[pixel] == WinogradGuard::kSound) {
      if (load_as<uint64_t>(verdicts + pixel) == 0) pixel += sizeof(uint64_t) - 1;
      continue;
    }
    const size_t column = pixel % columns_.output;
    const size_t row = pixel / columns_.output % rows.output;
    const ConvolutionLines::Line image = images_.line(pixel / columns_.output / rows.output);
    const bool is_suspect = verdicts[pixel] == WinogradGuard::kSuspect;
    RowBlock& block = is_suspect ? suspects : empties;
    float* const window = scratch + windows_at_ + suspects.count * window_stride_;
    if (is_suspect) copy_window(operands.x, images_.input_pixel(image, 0), row, column, window);
    block.add_rows(1, window, 0, image.output_pixel + row * rows.output_step + column * columns_.output_step, 0);
    if (block.count == (is_suspect ? kWindowsAtOnce : kMostBlockRows)) multiply(block);
  }
  multiply(suspects);
  multiply(empties);
}

void WinogradRepair::operator()(const ConvolutionOperands& operands) const {
  const size_t unsound = guard_.judge(operands.x, reinterpret_cast<uint8_t*>(operands.scratch));
  if (unsound == 0) return;
  const size_t shares = divide_up(pixels_, kPixelsInShare);
  const size_t groups = divide_up(outputs, kPanelWidth);
  const uint64_t cost =
      uint64_t{unsound + kWindowsAtOnce} * plain_depth_ * kPanelWidth / kProductsPerCycle / shares + 1;
  // An item is a share of the pixels, for the panels that start among `kPanelWidth` columns.
  parallel_for(groups * shares, cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t column = 0; column < outputs; column += panel_width(outputs - column)) {
      const size_t first = column / kPanelWidth * shares;
      const auto pixel_of = [&](size_t item) {
        return std::min((std::clamp(item, first, first + shares) - first) * kPixelsInShare, pixels_);
      };
      repair_pixels(operands, column, pixel_of(begin), pixel_of(end),
                    operands.scratch + threads_at_ + thread * thread_scratch_);
    }
  });
}

}  // namespace tenrec::kernels
