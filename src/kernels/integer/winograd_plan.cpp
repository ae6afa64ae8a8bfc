#include <algorithm>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/integer/winograd.h"

namespace tenrec::kernels {
namespace {

// Keeps the points of a patch out of each other's cache sets.
constexpr size_t kGap = kBufferAlignment / sizeof(int16_t);

// The convolution whose outputs are patches.
Convolution over_patches(Convolution convolution) {
  for (ConvolutionAxis& axis : std::span(convolution.axes).subspan(1)) {
    axis.output = divide_up(axis.output, 2);
    axis.taps = 4;
    axis.stride = 2;
  }
  return convolution;
}

}  // namespace

bool suits_integer_winograd(const Convolution& convolution) {
  // No sum, before or after a halving, is of more than 4 x 9 products of bytes for each channel.
  constexpr size_t kMostChannels = INT32_MAX / (4 * 9 * UINT8_MAX * UINT8_MAX);
  constexpr size_t kFewestChannels = 16;
  constexpr size_t kFewestLines = 5;
  const auto suits = [](const ConvolutionAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= kFewestLines;
  };
  const size_t channels = convolution.group_inputs;
  return convolution.groups == 1 && convolution.axes.size() == 3 && suits(convolution.axes[1]) &&
         suits(convolution.axes[2]) && channels % kShortLanes == 0 && channels <= kMostChannels &&
         std::min(channels, convolution.group_outputs) >= kFewestChannels;
}

IntegerWinogradPlan::IntegerWinogradPlan(const Convolution& convolution)
    : IntegerWinogradPlan(convolution, over_patches(convolution)) {}

IntegerWinogradPlan::IntegerWinogradPlan(const Convolution& convolution, const Convolution& patches)
    : packing_(convolution),
      input_(patches),
      height_(convolution.axes[1].output),
      width_(convolution.axes[2].output),
      patches_(patches.output_pixels()),
      block_patches_(integer_block_rows(patches_, kMostPatches)),
      input_stride_(block_patches_ * packing_.inputs + kGap),
      weight_stride_(packing_.inputs * kPanelColumns + kGap),
      thread_bytes_(2 * kSumBytes + kPatchPoints * (input_stride_ + weight_stride_) * sizeof(int16_t)) {}

size_t IntegerWinogradPlan::scratch_bytes() const {
  return checked_size(input_.bytes() + uint64_t{thread_bytes_} * thread_count());
}

}  // namespace tenrec::kernels
