#include <algorithm>
#include <array>
#include <limits>
#include <new>
#include <utility>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/convolution.h"
#include "kernels/convolution/lines.h"
#include "kernels/convolution/winograd_repair.h"
#include "kernels/gemm/tiles.h"

// The first axis with several taps, the rows, is cut into bands of a few outputs, and the input of each band is
// transformed. What is left at each point is a convolution along the columns, if there are any. That is computed
// directly, with any taps and stride, or is nested: transformed in the same way, tile by tile. A filter longer than
// the transform's is cut into chunks, which add up as if they were more channels.
namespace tenrec::kernels {
namespace {

// Rounds up to an odd number of cache lines, so that the points don't compete for one set of the cache.
size_t staggered(size_t floats) {
  constexpr size_t kLine = 16;
  return checked_size((floats / kLine + 2) | 1, kLine);
}

class WinogradPlan : WinogradScheme {
 public:
  [[clang::minsize]] WinogradPlan(const WinogradScheme& scheme, const Convolution& convolution)
      : WinogradScheme(scheme),
        images_(images_of(convolution)),
        columns_(columns_of(convolution)),
        item_outputs_(nested ? transform.outputs : 1),
        band_items_(divide_up(columns_.output, item_outputs_)) {
    // Outputs a dilation apart share a band, so bands come in interleaved sets.
    const ConvolutionAxis& rows = images_.inner;
    const size_t set = transform.outputs * rows.dilation;
    bands_ = rows.output / set * rows.dilation + std::min(rows.output % set, rows.dilation);
    items_ = images_.count * bands_ * band_items_;

    // A block's transformed inputs and products should stay in the second-level cache.
    constexpr size_t kBlockFloats = size_t{108} * 1024;
    constexpr size_t kNestedStripFloats = 768;
    const size_t item_floats = points * (chunks * columns_.stride * inputs + std::min(outputs, kMostColumns));
    height_ = block_rows(items_, item_floats, kBlockFloats);
    strip_items_ = std::min(band_items_, nested ? kNestedStripFloats / (item_outputs_ * inputs) + 1 : height_);
    strip_stride_ = staggered(checked_size(input_columns(strip_items_), inputs));
    if (!nested && band_items_ == 1) strip_stride_ = checked_size(input_columns(1) * uint64_t{inputs} + kLanes);
    const size_t most_strips = std::min(height_, divide_up(height_, band_items_) + 1);
    input_stride_ =
        staggered(nested ? checked_size(height_, inputs) : checked_size(most_strips, chunks, strip_stride_));
    product_stride_ = staggered(height_ * std::min(outputs, kMostColumns));

    const auto reserve = [&](size_t count, size_t size) {
      return std::exchange(thread_scratch_, checked_size(checked_add(thread_scratch_, checked_size(count, size))));
    };
    reserve(1, staggered(sizeof(Block) / sizeof(float)));
    zeros_at_ = reserve(1, staggered(strip_stride_));
    inputs_at_ = reserve(points, input_stride_);
    products_at_ = reserve(points, product_stride_);
    between_at_ = reserve(nested ? transform.points() : 0, std::max(strip_stride_, kBetweenStride));

    const bool taps_adjoin = nested || columns_.dilation == 1;
    runs_ = chunks * (taps_adjoin ? 1 : column_taps);
    for (size_t run = 0; run < points * runs_; ++run) {
      const size_t chunk = run % runs_ * chunks / runs_;
      const size_t tap = run % (runs_ / chunks);
      run_offsets_.push_back(run / runs_ * input_stride_ + chunk * strip_stride_ + tap * columns_.dilation * inputs);
    }
  }

  size_t scratch_size() const { return checked_size(thread_count(), thread_scratch_); }

  void operator()(const ConvolutionOperands& operands) const {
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

 private:
  static constexpr size_t kColumnsAtOnce = 48;
  static constexpr size_t kMostColumns = kColumnsAtOnce + kWidestPanel;
  static constexpr size_t kBetweenStride = (kMostWinogradPoints - 1) * kMostColumns;
  static_assert(kColumnsAtOnce % kPanelWidth == 0);

  // Neighbouring items of one band. An item is a tile if the scheme is nested, and else one column.
  struct Strip {
    size_t input_pixel;  // Of the image, or `kPadding`.
    size_t output_pixel;
    size_t row;
    size_t column;
    size_t items;
  };

  // The items that a thread has transformed last, which it may be asked for more columns of.
  struct Block {
    size_t index = std::numeric_limits<size_t>::max();
    RowBlock rows{Runs{}};
    size_t strip_count = 0;
    std::array<Strip, kMostBlockRows> strips;
  };

  size_t input_columns(size_t items) const {
    return (items * item_outputs_ - 1) * columns_.stride + (columns_.taps - 1) * columns_.dilation + 1;
  }

  Strip strip_at(size_t item, size_t end) const {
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

  [[gnu::noinline]] void transform_block(const float* x, size_t index, Block& block, float* scratch) const {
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

  [[gnu::noinline]] void finish_block(const ConvolutionOperands& operands, Block& block, ColumnRange range,
                                      float* scratch) const {
    for (size_t begin = range.begin, width = 0; begin < range.end; begin += width) {
      width = range.end - begin <= kMostColumns ? range.end - begin : kColumnsAtOnce;
      for (size_t point = 0; point < points; ++point) {
        block.rows.runs.offsets = &run_offsets_[point * runs_];
        multiply_blocks({&block.rows, 1},
                        {.columns = outputs - begin,
                         .depth = depth,
                         .packed_b = operands.packed + point * point_weights + begin * depth,
                         .c = scratch + products_at_ + point * product_stride_,
                         .c_stride = width},
                        {.begin = 0, .end = width});
      }
      const float* products = scratch + products_at_;
      for (const Strip& strip : std::span(block.strips.data(), block.strip_count)) {
        write_strip(operands, strip, {.begin = begin, .end = begin + width}, products, scratch + between_at_);
        products += strip.items * width;
      }
    }
  }

  void transform_rows(const float* x, const float* zeros, const Strip& strip, size_t chunk, float* to,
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

  void transform_columns(const float* from, size_t tiles, float* to) const {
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

  void write_strip(const ConvolutionOperands& operands, const Strip& strip, ColumnRange range, const float* products,
                   float* between) const {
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
      activate_rows(job.epilogue.activation, y + row * job.to_stride, job.to_repeat_stride, column_count, width);
    }
  }

  ConvolutionLines images_;
  ConvolutionAxis columns_;
  size_t item_outputs_;
  size_t band_items_;
  size_t bands_ = 0;  // In each image.
  size_t items_ = 0;
  size_t height_ = 0;  // The items in a block.
  size_t strip_items_ = 0;

  // A thread's scratch is its Block, a strip's worth of zeros, the transformed inputs and the products, both by point,
  // and room for what lies between two nested transforms.
  size_t strip_stride_ = 0;
  size_t input_stride_ = 0;
  size_t product_stride_ = 0;
  size_t zeros_at_ = 0;
  size_t inputs_at_ = 0;
  size_t products_at_ = 0;
  size_t between_at_ = 0;
  size_t thread_scratch_ = 0;

  size_t runs_ = 0;
  SmallVector<size_t> run_offsets_;  // For each point in turn.
};

class WinogradMethod final : public ConvolutionMethod, WinogradScheme {
 public:
  using WinogradScheme::WinogradScheme;

  size_t packed_size() const override { return checked_size(points, point_weights); }

  // Packing is linear, so the taps are packed first, a piece each, and then transformed in place, a slice at a time.
  [[clang::minsize]] bool pack_piece(const float* weights, const WeightLayout& layout, float* packed,
                                     size_t piece) const override {
    const size_t row_stride = column_points * point_weights;
    const size_t taps = layout.tap_offsets.size();
    if (piece < taps) {
      const size_t row = piece / column_taps;
      const size_t column = piece % column_taps;
      // A filter may be shorter than the transform's.
      if (piece == 0 && row_taps < transform.taps) std::fill_n(packed, transform.taps * row_stride, 0.0F);
      float* const point = packed + row % transform.taps * row_stride + (nested ? column * point_weights : 0);
      if (nested || (column == 0 && row < transform.taps)) std::fill_n(point, point_weights, 0.0F);
      pack_rows({.data = weights + layout.tap_offsets[piece],
                 .rows = inputs,
                 .columns = outputs,
                 .row_stride = layout.input_stride,
                 .column_stride = layout.output_stride},
                nested ? 0 : (row / transform.taps * column_taps + column) * inputs, depth, 1, point);
      return true;
    }
    constexpr size_t kSlice = 32 << 10;
    const size_t first = (piece - taps) * kSlice;
    const size_t length = std::min(kSlice, point_weights - first);
    for (size_t row = 0; nested && row < transform.taps; ++row)
      transform.transform_weights(packed + row * row_stride + first, point_weights, length);
    for (size_t column = 0; column < column_points; ++column)
      transform.transform_weights(packed + column * point_weights + first, row_stride, length);
    return first + length < point_weights;
  }

  [[clang::minsize]] ConvolutionPlan plan(const Convolution& convolution) const override {
    const WinogradPlan plan(*this, convolution);
    const WinogradRepair repair(*this, convolution);
    return {.scratch_size = std::max(plan.scratch_size(), repair.scratch_size()),
            .run = [plan, repair](const ConvolutionOperands& operands) {
              plan(operands);
              repair(operands);
            }};
  }
};

}  // namespace

std::unique_ptr<ConvolutionMethod> winograd_convolution(const Convolution& convolution, const WinogradChoice& choice) {
  return std::make_unique<WinogradMethod>(convolution, choice);
}

}  // namespace tenrec::kernels
