#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/integer/blocks.h"
#include "kernels/integer/direct.h"

namespace tenrec::kernels {

IntegerDirectPlan::IntegerDirectPlan(const Convolution& convolution)
    : packing_(convolution),
      input_(convolution),
      pixels_(convolution.output_pixels()),
      height_(integer_block_rows(pixels_, packing_.is_depthwise ? kSumRows / 4 : kSumRows)),
      has_few_rows_(pixels_ < kIntegerTileRows && !packing_.is_depthwise && packing_.run_length % 2 == 0),
      thread_bytes_(
          checked_size(kSumBytes + round_up(uint64_t{packing_.panel_bytes} * sizeof(int16_t), kBufferAlignment))) {
  for (size_t tap = 0; tap < convolution.taps(); tap += packing_.is_depthwise ? 1 : packing_.run_taps) {
    offsets_.push_back(input_.tap_offset(tap));
  }
  offsets_.push_back(0);  // For the unused half of the last pair of depthwise taps.
}

size_t IntegerDirectPlan::scratch_bytes() const {
  return checked_size(input_.bytes() + uint64_t{thread_bytes_} * thread_count());
}

}  // namespace tenrec::kernels
