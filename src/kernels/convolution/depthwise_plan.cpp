#include <algorithm>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/convolution/depthwise.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {
namespace {

class DepthwiseMethod final : public ConvolutionMethod {
 public:
  explicit DepthwiseMethod(const Convolution& convolution)
      : channels_(convolution.output_channels()),
        pixel_floats_(depthwise_pixel(convolution)),
        inputs_(convolution.group_inputs),
        outputs_(convolution.group_outputs),
        taps_(convolution.taps()) {}

  size_t packed_size() const override {
    return checked_size(checked_add(checked_size(round_up(channels_, kLanes), inputs_, taps_), pixel_floats_));
  }

  bool pack_piece(const float* weights, const WeightLayout& layout, float* packed, size_t /*piece*/) const override {
    packed = std::fill_n(packed, pixel_floats_, 0.0F);
    for (size_t next = 0; next < channels_; next += kLanes) {
      for (size_t input = 0; input < inputs_; ++input, packed += taps_ * kLanes) {
        for (size_t lane = 0; lane < kLanes; ++lane) {
          const size_t channel = std::min(next, channels_ - kLanes) + lane;
          const float* filter = weights + channel / outputs_ * layout.group_stride +
                                channel % outputs_ * layout.output_stride + input * layout.input_stride;
          for (size_t tap = 0; tap < taps_; ++tap) packed[tap * kLanes + lane] = filter[layout.tap_offsets[tap]];
        }
      }
    }
    return false;
  }

  ConvolutionPlan plan(const Convolution& convolution) const override {
    const DepthwisePlan plan(convolution);
    return {.scratch_size = plan.scratch_size(), .run = plan};
  }

 private:
  size_t channels_;
  size_t pixel_floats_;
  size_t inputs_;
  size_t outputs_;
  size_t taps_;
};

}  // namespace

DepthwisePlan::DepthwisePlan(const Convolution& convolution)
    : lines_(convolution),
      channels_(convolution.output_channels()),
      pixel_floats_(depthwise_pixel(convolution)),
      group_inputs_(convolution.group_inputs),
      group_outputs_(convolution.group_outputs),
      taps_(convolution.taps()),
      tile_(kGeneralTiles[spreads_inputs(convolution) ? 1 : 0]),
      input_gap_(lines_.inner.stride) {
  const ConvolutionAxis& inner = lines_.inner;
  for (const DepthwiseTile& tile : kSharingTiles) {
    // Outputs a dilation apart share their inputs, as long as the stride is one.
    const bool shares = inner.dilation == 1 || (inner.stride == 1 && inner.output / inner.dilation >= tile.width / 2);
    if (tile.spreads != tile_.spreads || tile.taps != inner.taps || tile.stride != inner.stride || !shares) continue;
    const size_t outputs = divide_up(inner.output, inner.dilation);
    if (tile_.taps == tile.taps && tile_.cost(outputs) <= tile.cost(outputs)) continue;
    tile_ = tile;
    output_gap_ = input_gap_ = inner.dilation;
  }
  constexpr size_t kSegmentTiles = 32;
  segment_ = std::min<uint64_t>(uint64_t{output_gap_} * tile_.width * kSegmentTiles, inner.output);
  table_size_ = round_up(checked_size(taps_ / tile_.taps, sizeof(TapRow)), kBufferAlignment) / sizeof(float);
  if (!tile_.spreads && group_outputs_ > 1)
    repeated_size_ = checked_size(convolution.axes[0].input, convolution.axes[0].input_step, channels_);
}

size_t DepthwisePlan::scratch_size() const {
  return checked_size(checked_add(checked_size(thread_count(), table_size_), uint64_t{repeated_size_} + kLanes));
}

std::unique_ptr<ConvolutionMethod> depthwise_convolution(const Convolution& convolution) {
  return std::make_unique<DepthwiseMethod>(convolution);
}

}  // namespace tenrec::kernels
