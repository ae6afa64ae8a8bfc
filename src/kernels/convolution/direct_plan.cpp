#include <algorithm>
#include <optional>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/direct.h"

namespace tenrec::kernels {
namespace {

// The convolution that copies an input with all the padding that `convolution` reads. Nothing unless the input is small
// and so much of it is padding that this beats copying windows.
std::optional<Convolution> worthwhile_padding(const Convolution& convolution) {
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

ConvolutionPlan plan_direct(Convolution convolution) {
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

  ConvolutionPlan plan(const Convolution& convolution) const override { return plan_direct(convolution); }

 private:
  size_t groups_;
  size_t group_inputs_;
  size_t group_outputs_;
  size_t depth_;
  size_t group_weights_;
};

}  // namespace

DirectPlan::DirectPlan(const Convolution& convolution)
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

size_t DirectPlan::scratch_size() const { return checked_size(thread_count(), thread_scratch_); }

std::unique_ptr<ConvolutionMethod> direct_convolution(const Convolution& convolution) {
  return std::make_unique<DirectMethod>(convolution);
}

}  // namespace tenrec::kernels
