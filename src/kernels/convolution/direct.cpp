#include <algorithm>
#include <optional>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/convolution.h"
#include "kernels/convolution/lines.h"
#include "kernels/gemm/tiles.h"

// A convolution as a matrix product whose rows are windows. The tiles read a window where it lies in the input, as
// runs of neighbouring taps. Only windows that hang over the edge are copied out, with their zeros,
// unless the input is so small that it is quicker to pad all of it.
namespace tenrec::kernels {
namespace {

class DirectPlan {
 public:
  [[clang::minsize, gnu::noinline]] explicit DirectPlan(const Convolution& convolution)
      : lines_(convolution),
        groups_(convolution.groups),
        group_inputs_(convolution.group_inputs),
        group_outputs_(convolution.group_outputs),
        channels_(convolution.input_channels()),
        depth_(convolution.taps() * group_inputs_),
        group_weights_(packed_size(depth_, group_outputs_)),
        pixels_(convolution.output_pixels()),
        height_(block_rows(pixels_, depth_)),
        taps_adjoin_(lines_.inner.dilation == 1 && groups_ == 1),
        run_length_(taps_adjoin_ ? lines_.inner.taps * group_inputs_ : group_inputs_) {
    const ConvolutionAxis& inner = lines_.inner;
    for (size_t tap = 0; tap < convolution.taps(); tap += taps_adjoin_ ? inner.taps : 1) {
      run_offsets_.push_back((lines_.pixel_offset(tap / inner.taps) + tap % inner.taps * inner.dilation) * channels_);
    }
    const bool reads_padding = lines_.interior_end - lines_.interior_begin < inner.output ||
                               lines_.line(0).reads_padding || lines_.line(lines_.count - 1).reads_padding;
    if (reads_padding) thread_scratch_ = checked_size(height_, checked_add(depth_, kLanes));
    is_product_ = !reads_padding && lines_.count == 1 && run_offsets_.size() == 1 && run_length_ != 0 &&
                  lines_.input_pixel(lines_.line(0), 0) == 0 && inner.pad_before == 0;
  }

  size_t scratch_size() const { return checked_size(thread_count(), thread_scratch_); }

  void operator()(const ConvolutionOperands& operands) const {
    if (is_product_) {
      for (size_t group = 0; group < groups_; ++group) run_as_product(operands, group);
      return;
    }
    for_each_block(divide_up(pixels_, height_) * groups_, group_outputs_, uint64_t{height_} * depth_,
                   [&](size_t index, ColumnRange range, size_t thread) {
                     run_block(operands, index / groups_, index % groups_, range, thread);
                   });
  }

 private:
  Gemm group_product(const ConvolutionOperands& operands, size_t group) const {
    return {.columns = group_outputs_,
            .depth = depth_,
            .a = operands.x + group * group_inputs_,
            .packed_b = operands.packed + group * group_weights_,
            .c = operands.y + group * group_outputs_,
            .c_stride = operands.y_stride,
            .epilogue = operands.epilogue.from(0, group * group_outputs_)};
  }

  void run_as_product(const ConvolutionOperands& operands, size_t group) const {
    Gemm product = group_product(operands, group);
    product.rows = pixels_;
    product.a_stride = lines_.inner.stride * channels_;
    product.c_stride *= lines_.inner.output_step;
    product.epilogue.residual_stride *= lines_.inner.output_step;
    gemm(product);
  }

  [[gnu::noinline]] void run_block(const ConvolutionOperands& operands, size_t index, size_t group, ColumnRange range,
                                   size_t thread) const {
    const ConvolutionAxis inner = lines_.inner;
    const Gemm product = group_product(operands, group);
    RowBlock blocks[] = {
        RowBlock({.length = run_length_, .count = run_offsets_.size(), .offsets = run_offsets_.data()}),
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

  // Each copy is followed by a vector's worth of floats that may be overwritten.
  [[gnu::noinline]] void copy_windows(const float* x, const ConvolutionLines::Line& line, size_t begin, size_t end,
                                      float* copies) const {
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

  ConvolutionLines lines_;
  size_t groups_;
  size_t group_inputs_;
  size_t group_outputs_;
  size_t channels_;
  size_t depth_;
  size_t group_weights_;
  size_t pixels_;
  size_t height_;
  bool taps_adjoin_;  // Whether the taps along a line are one run.
  size_t run_length_;
  SmallVector<size_t> run_offsets_;
  size_t thread_scratch_ = 0;
  bool is_product_ = false;  // Whether the windows are the rows of a plain matrix.
};

// The convolution that copies an input with all the padding that `convolution` reads. Nothing unless the input is small
// and so much of it is padding that this beats copying windows.
[[clang::minsize]] std::optional<Convolution> worthwhile_padding(const Convolution& convolution) {
  constexpr uint64_t kMostFloats = 256 * 1024;
  Convolution copy = convolution;
  uint64_t pixels = 1;
  uint64_t inside = 1;
  for (size_t a = copy.axes.size(); a-- > 0;) {
    ConvolutionAxis& axis = copy.axes[a];
    axis.output = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    axis.taps = axis.stride = axis.dilation = 1;
    axis.output_step = pixels;
    pixels *= axis.output;
    inside *= std::min(axis.input, axis.output);
    if (pixels > kMostFloats / std::max<size_t>(copy.input_channels(), 1)) return std::nullopt;
  }
  if (8 * inside > 7 * pixels) return std::nullopt;
  return copy;
}

// Writes up to three floats too many.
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

[[clang::minsize]] ConvolutionPlan plan_direct(Convolution convolution) {
  const std::optional<Convolution> copy = worthwhile_padding(convolution);
  for (size_t a = 0; copy && a < convolution.axes.size(); ++a) {
    convolution.axes[a].input = copy->axes[a].output;
    convolution.axes[a].input_step = copy->axes[a].output_step;
    convolution.axes[a].pad_before = 0;
  }
  auto plan = std::make_unique<const DirectPlan>(convolution);
  auto lines = copy ? std::make_unique<const ConvolutionLines>(*copy) : nullptr;
  const size_t channels = convolution.input_channels();
  // No window reaches past a copy, so the plan then needs no scratch of its own.
  return {.scratch_size = copy ? copy->output_pixels() * channels + kLanes : plan->scratch_size(),
          .run = [plan = std::move(plan), lines = std::move(lines), channels](ConvolutionOperands operands) {
            if (lines) {
              copy_with_padding(*lines, channels, operands.x, operands.scratch);
              operands.x = operands.scratch;
            }
            (*plan)(operands);
          }};
}

class DirectMethod final : public ConvolutionMethod {
 public:
  explicit DirectMethod(const Convolution& convolution)
      : groups_(convolution.groups),
        group_inputs_(convolution.group_inputs),
        group_outputs_(convolution.group_outputs),
        depth_(convolution.taps() * group_inputs_),
        group_weights_(kernels::packed_size(depth_, group_outputs_)) {}

  size_t packed_size() const override { return checked_size(groups_, group_weights_); }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t /*piece*/) const override {
    for (size_t group = 0; group < groups_; ++group) {
      for (size_t tap = 0; tap < layout.tap_offsets.size(); ++tap) {
        pack_rows({.data = weights + group * layout.group_stride + layout.tap_offsets[tap],
                   .rows = group_inputs_,
                   .columns = group_outputs_,
                   .row_stride = layout.input_stride,
                   .column_stride = layout.output_stride},
                  tap * group_inputs_, depth_, 1, packed + group * group_weights_);
      }
    }
    return false;
  }

  [[clang::minsize]] ConvolutionPlan plan(const Convolution& convolution) const override {
    return plan_direct(convolution);
  }

 private:
  size_t groups_;
  size_t group_inputs_;
  size_t group_outputs_;
  size_t depth_;
  size_t group_weights_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> direct_convolution(const Convolution& convolution) {
  return std::make_unique<DirectMethod>(convolution);
}

}  // namespace tenrec::kernels
