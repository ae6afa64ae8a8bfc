#include "kernels/convolution/winograd.h"

#include <algorithm>
#include <new>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/gemm/tiles.h"

namespace tenrec::kernels {

void WinogradPlan::operator()(const ConvolutionOperands& operands) const {
  const auto block_of = [&](size_t thread) { return operands.scratch + thread * thread_scratch_; };
  for (size_t thread = 0; thread < thread_count(); ++thread) new (block_of(thread)) Block;
  for_each_block(divide_up(items_, height_), outputs, uint64_t{height_} * points * depth,
                 [&](size_t index, ColumnRange range, size_t thread) {
                   float* scratch = block_of(thread);
                   Block& block = *reinterpret_cast<Block*>(scratch);
                   if (block.index != index) transform_block(operands.x, index, block, scratch);
                   finish_block(operands, block, range, scratch);
                 });
}

WinogradPlan::Strip WinogradPlan::strip_at(size_t item, size_t end) const {
  const ConvolutionAxis& rows = images_.inner;
  const size_t band = item / band_items_ % bands_;
  const ConvolutionLines::Line image = images_.line(item / band_items_ / bands_);
  const size_t row = band / rows.dilation * transform.outputs * rows.dilation + band % rows.dilation;
  const size_t column = item % band_items_ * item_outputs_;
  return {.input_pixel = images_.input_pixel(image, 0),
          .output_pixel = image.output_pixel + row * rows.output_step + column * columns_.output_step,
          .row = row,
          .column = column,
          .items = std::min({strip_items_, band_items_ - item % band_items_, end - item})};
}

[[gnu::noinline]] void WinogradPlan::transform_block(const float* x, size_t index, Block& block, float* scratch) const {
  block.index = index;
  block.rows.runs = {.length = depth / runs_, .count = runs_};
  block.rows.count = block.strip_count = 0;
  float* zeros = scratch + zeros_at_;
  zero_vectors(zeros, strip_stride_ - kLanes);
  float* transformed = scratch + inputs_at_;
  for (size_t item = index * height_, end = std::min(items_, item + height_); item < end;) {
    const Strip& strip = block.strips[block.strip_count++] = strip_at(item, end);
    item += strip.items;
    block.rows.add_rows(strip.items, transformed, columns_.stride * inputs, block.rows.count, 1);
    if (nested) {
      transform_rows(x, zeros, strip, 0, scratch + between_at_, strip_stride_);
      transform_columns(scratch + between_at_, strip.items, transformed);
      transformed += strip.items * inputs;
    } else {
      for (size_t chunk = 0; chunk < chunks; ++chunk, transformed += strip_stride_) {
        transform_rows(x, zeros, strip, chunk, transformed, input_stride_);
      }
    }
  }
}

[[gnu::noinline]] void WinogradPlan::finish_block(const ConvolutionOperands& operands, Block& block, ColumnRange range,
                                                  float* scratch) const {
  static_assert(kColumnsAtOnce % kPanelWidth == 0);
  for (size_t begin = range.begin, width = 0; begin < range.end; begin += width) {
    width = range.end - begin <= kMostColumns ? range.end - begin : kColumnsAtOnce;
    // Late weights go a panel at a time, whose taps then stay in the cache for all points.
    for (size_t first = begin, count = width; first < begin + width; first += count) {
      if (late) count = std::min(panel_width(outputs - first), outputs - first);
      for (size_t point = 0; point < points; ++point) {
        const float* weights = operands.packed + first * depth;
        weights = late ? transform.weights_at(point, factors_, weights, point_weights,
                                              panel_width(outputs - first) * depth, scratch + panel_at_)
                       : weights + point * point_weights;
        block.rows.runs.offsets = &run_offsets_[point * runs_];
        multiply_blocks({&block.rows, 1},
                        {.columns = outputs - first,
                         .depth = depth,
                         .packed_b = weights,
                         .c = scratch + products_at_ + point * product_stride_ + (first - begin),
                         .c_stride = width},
                        {.begin = 0, .end = count});
      }
    }
    const float* products = scratch + products_at_;
    for (const Strip& strip : std::span(block.strips.data(), block.strip_count)) {
      write_strip(operands, strip, {.begin = begin, .end = begin + width}, products, scratch + between_at_);
      products += strip.items * width;
    }
  }
}

void WinogradPlan::transform_rows(const float* x, const float* zeros, const Strip& strip, size_t chunk, float* to,
                                  size_t to_stride) const {
  const ConvolutionAxis& rows = images_.inner;
  const auto first = static_cast<ptrdiff_t>(columns_.input_position(strip.column, 0));
  const auto width = static_cast<ptrdiff_t>(input_columns(strip.items));
  const ptrdiff_t before = std::clamp<ptrdiff_t>(-first, 0, width);
  const ptrdiff_t until = std::clamp(static_cast<ptrdiff_t>(columns_.input) - first, before, width);

  InputTransform job{{.length = (until - before) * inputs, .to = to + before * inputs, .to_stride = to_stride}, {}};
  for (size_t p = 0; p < transform.points(); ++p) {
    const size_t row = rows.input_position(strip.row, chunk * transform.taps + p);
    const bool present = row < rows.input && strip.input_pixel != ConvolutionLines::kPadding && before < until;
    job.from[p] = present ? x + (strip.input_pixel + row * rows.input_step + (first + before)) * inputs : zeros;
    zero_vectors(to + p * to_stride, before * inputs);
  }
  transform.input(job);
  for (size_t p = 0; until < width && p < transform.points(); ++p) {
    zero_vectors(to + p * to_stride + until * inputs, (width - until) * inputs);
  }
}

void WinogradPlan::transform_columns(const float* from, size_t tiles, float* to) const {
  InputTransform job{{.length = inputs,
                      .repeats = tiles,
                      .from_repeat_stride = item_outputs_ * inputs,
                      .to_repeat_stride = inputs,
                      .to_stride = input_stride_},
                     {}};
  for (size_t row = 0; row < column_points; ++row) {
    for (size_t p = 0; p < column_points; ++p) job.from[p] = from + row * strip_stride_ + p * inputs;
    job.to = to + row * column_points * input_stride_;
    transform.input(job);
  }
}

void WinogradPlan::write_strip(const ConvolutionOperands& operands, const Strip& strip, ColumnRange range,
                               const float* products, float* between) const {
  const ConvolutionAxis& rows = images_.inner;
  const size_t width = range.end - range.begin;
  const size_t row_step = rows.dilation * rows.output_step;
  const size_t column_count = std::min(strip.items * item_outputs_, columns_.output - strip.column);
  float* const y = operands.y + strip.output_pixel * operands.y_stride + range.begin;
  OutputTransform job{{.length = width,
                       .repeats = column_count,
                       .from_repeat_stride = width,
                       .to_repeat_stride = columns_.output_step * operands.y_stride,
                       .to = y,
                       .to_stride = row_step * operands.y_stride},
                      products,
                      product_stride_,
                      std::min(transform.outputs, divide_up(rows.output - strip.row, rows.dilation)),
                      operands.epilogue.from(strip.output_pixel, range.begin),
                      columns_.output_step * operands.epilogue.residual_stride};
  job.epilogue.residual_stride *= row_step;

  if (nested) {
    OutputTransform columns{{.length = width,
                             .repeats = column_points,
                             .from_repeat_stride = column_points * product_stride_,
                             .to_repeat_stride = kBetweenStride,
                             .to = between,
                             .to_stride = width},
                            products,
                            product_stride_,
                            item_outputs_,
                            {},
                            0};
    job.from = between;
    job.from_stride = kBetweenStride;
    for (size_t done = 0; done < column_count; done += item_outputs_, columns.from += width) {
      transform.output(columns);
      job.repeats = std::min(item_outputs_, column_count - done);
      transform.output(job);
      job.to += job.repeats * job.to_repeat_stride;
      if (job.epilogue.residual != nullptr) job.epilogue.residual += job.repeats * job.residual_repeat_stride;
    }
  } else {
    transform.output(job);
  }
  for (size_t row = 0; runs_afterwards(job.epilogue.activation) && row < job.outputs; ++row) {
    apply_to_rows(job.epilogue.activation, y + row * job.to_stride, job.to_repeat_stride, column_count, width);
  }
}

}  // namespace tenrec::kernels
