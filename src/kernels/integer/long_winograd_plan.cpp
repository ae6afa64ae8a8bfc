#include <algorithm>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/integer/long_winograd.h"

namespace tenrec::kernels {
namespace {

// Keeps the points out of each other's cache sets, and takes what a transform writes too much.
constexpr size_t kGap = kBufferAlignment / sizeof(int16_t);

// With three taps a chunk serves four outputs, and with four, three.
size_t best_chunk_taps(size_t taps) { return 3 * divide_up(taps, 3) <= 4 * divide_up(taps, 4) ? 3 : 4; }

Convolution with_last_axis(Convolution convolution, size_t outputs, size_t taps) {
  convolution.axes.back().output = outputs;
  convolution.axes.back().taps = taps;
  return convolution;
}

}  // namespace

bool suits_long_winograd(const Convolution& convolution) {
  constexpr size_t kDeepest = (1 << 28) / (UINT8_MAX * UINT8_MAX);
  constexpr size_t kFewestChannels = 32;
  constexpr size_t kFewestPixels = 48;
  constexpr size_t kFewestSets = 3;
  const ConvolutionAxis& along = convolution.axes.back();
  const size_t channels = convolution.group_inputs;
  return convolution.groups == 1 && along.taps >= 3 && along.stride == 1 &&
         along.dilation <= LongWinogradPlan::kMostItems / 2 && along.output >= kFewestSets * 4 * along.dilation &&
         convolution.output_pixels() >= kFewestPixels && channels % 2 == 0 &&
         uint64_t{channels} * convolution.taps() <= kDeepest &&
         std::min(channels, convolution.group_outputs) >= kFewestChannels;
}

LongWinogradPlan::LongWinogradPlan(const Convolution& convolution)
    : packing_(convolution),
      along_(convolution.axes.back()),
      chunk_taps_(best_chunk_taps(along_.taps)),
      item_outputs_(kLongPoints + 1 - chunk_taps_),
      chunks_(divide_up(along_.taps, chunk_taps_)),
      line_sets_(divide_up(along_.output, item_outputs_ * along_.dilation)),
      input_(with_last_axis(convolution, line_sets_ * item_outputs_ * along_.dilation, chunks_ * chunk_taps_)),
      sets_(convolution.output_pixels() / along_.output * line_sets_),
      depth_(convolution.taps() / along_.taps * chunks_ * packing_.inputs) {
  // A block's transformed inputs should stay in the second-level cache.
  constexpr size_t kBlockShorts = 160 << 10;
  const size_t items = std::clamp(kBlockShorts / (kLongPoints * depth_), kMostItems / 2, kMostItems);
  block_sets_ = divide_up(sets_, divide_up(sets_, items / along_.dilation));
  input_stride_ = round_up(block_sets_ * along_.dilation * depth_, kGap) + kGap;
  weight_stride_ = round_up(depth_ * kPanelColumns, kGap) + kGap;
  thread_bytes_ = kLongSums * sizeof(uint32_t) + kLongPoints * (input_stride_ + weight_stride_) * sizeof(int16_t);
}

size_t LongWinogradPlan::scratch_bytes() const {
  return checked_size(input_.bytes() + uint64_t{thread_bytes_} * thread_count());
}

}  // namespace tenrec::kernels
