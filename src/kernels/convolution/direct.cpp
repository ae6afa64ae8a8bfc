#include "kernels/convolution/direct.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {

void DirectPlan::operator()(const ConvolutionOperands& operands) const {
  if (is_product_) {
    for (size_t group = 0; group < groups_; ++group) run_as_product(operands, group);
    return;
  }
  for_each_block(divide_up(pixels_, height_) * groups_, group_outputs_, uint64_t{height_} * depth_,
                 [&](size_t index, ColumnRange range, size_t thread) {
                   run_block(operands, index / groups_, index % groups_, range, thread);
                 });
}

Gemm DirectPlan::group_product(const ConvolutionOperands& operands, size_t group) const {
  return {.columns = group_outputs_,
          .depth = depth_,
          .a = operands.x + group * group_inputs_,
          .packed_b = operands.packed + group * group_weights_,
          .c = operands.y + group * group_outputs_,
          .c_stride = operands.y_stride,
          .epilogue = operands.epilogue.from(0, group * group_outputs_)};
}

void DirectPlan::run_as_product(const ConvolutionOperands& operands, size_t group) const {
  Gemm product = group_product(operands, group);
  product.rows = pixels_;
  product.a_stride = lines_.inner.stride * channels_;
  product.c_stride *= lines_.inner.output_step;
  product.epilogue.residual_stride *= lines_.inner.output_step;
  gemm(product);
}

[[gnu::noinline]] void DirectPlan::run_block(const ConvolutionOperands& operands, size_t index, size_t group,
                                             ColumnRange range, size_t thread) const {
  const ConvolutionAxis inner = lines_.inner;
  const Gemm product = group_product(operands, group);
  RowBlock blocks[] = {RowBlock({.length = run_length_, .count = run_offsets_.size(), .offsets = run_offsets_.data()}),
                       RowBlock({.length = depth_})};
  auto& [in_place, copied] = blocks;
  float* copies = operands.scratch + thread * thread_scratch_;

  const size_t last_pixel = std::min(pixels_, (index + 1) * height_);
  for (size_t pixel = index * height_; pixel < last_pixel;) {
    const ConvolutionLines::Line line = lines_.line(pixel / inner.output);
    const size_t begin = pixel % inner.output;
    const size_t end = std::min(inner.output, begin + (last_pixel - pixel));
    pixel += end - begin;

    const auto add_copies = [&](size_t from, size_t to) {
      if (from == to) return;
      copy_windows(product.a, line, from, to, copies);
      copied.add_rows(to - from, copies, depth_ + kLanes, line.output_pixel + from * inner.output_step,
                      inner.output_step);
      copies += (to - from) * (depth_ + kLanes);
    };
    const size_t from = line.reads_padding ? end : std::clamp(lines_.interior_begin, begin, end);
    const size_t to = std::clamp(lines_.interior_end, from, end);
    add_copies(begin, from);
    if (from < to) {
      const size_t start = depth_ == 0 ? 0 : lines_.input_pixel(line, 0) + inner.input_position(from, 0);
      in_place.add_rows(to - from, product.a + start * channels_, inner.stride * channels_,
                        line.output_pixel + from * inner.output_step, inner.output_step);
    }
    add_copies(to, end);
  }
  multiply_blocks(blocks, product, range);
}

[[gnu::noinline]] void DirectPlan::copy_windows(const float* x, const ConvolutionLines::Line& line, size_t begin,
                                                size_t end, float* copies) const {
  const ConvolutionAxis inner = lines_.inner;
  const size_t length = group_inputs_;
  for (size_t outer_tap = 0; outer_tap < lines_.outer_taps; ++outer_tap) {
    const size_t start = lines_.input_pixel(line, outer_tap);
    const size_t present = start == ConvolutionLines::kPadding ? 0 : inner.input;
    for (size_t output = begin; output < end; ++output) {
      float* to = copies + (output - begin) * (depth_ + kLanes) + outer_tap * inner.taps * length;
      for (size_t tap = 0, taps = 0; tap < inner.taps; tap += taps, to += taps * length) {
        const size_t position = inner.input_position(output, tap);
        if (position < present) {
          taps = taps_adjoin_ ? std::min(inner.taps - tap, present - position) : 1;
          copy_vectors(x + (start + position) * channels_, to, taps * length);
        } else {
          taps = taps_adjoin_ ? std::min(inner.taps - tap, std::max<size_t>(-position, 1)) : 1;
          zero_vectors(to, taps * length);
        }
      }
    }
  }
}

[[gnu::noinline]] void copy_with_padding(const ConvolutionLines& lines, size_t channels, const float* x, float* to) {
  const size_t length = lines.inner.output * channels;
  for (size_t index = 0; index < lines.count; ++index, to += length) {
    const size_t start = lines.input_pixel(lines.line(index), 0);
    const size_t begin = lines.interior_begin;
    const size_t end = start == ConvolutionLines::kPadding ? begin : lines.interior_end;
    zero_vectors(to, begin * channels);
    if (begin < end) {
      copy_vectors(x + (start + lines.inner.input_position(begin, 0)) * channels, to + begin * channels,
                   (end - begin) * channels);
    }
    zero_vectors(to + end * channels, length - end * channels);
  }
}

}  // namespace tenrec::kernels
