#include <algorithm>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "kernels/integer/quads.h"

namespace tenrec::kernels {

bool suits_integer_quads(const Convolution& convolution) {
  // Below these, the terms for the zero points cost what the faster tile saves.
  constexpr size_t kLeastDepth = 32;
  constexpr size_t kFewestRows = 8;
  const auto is_pointwise = [](const ConvolutionAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.output == axis.input;
  };
  return convolution.groups == 1 && convolution.group_inputs >= kLeastDepth &&
         convolution.output_pixels() >= kFewestRows &&
         std::all_of(convolution.axes.begin(), convolution.axes.end(), is_pointwise) &&
         probe_full_bytes() != FullBytes::Unusable;
}

QuadPlan::QuadPlan(const Convolution& convolution)
    : packing_(convolution),
      rows_(convolution.output_pixels()),
      height_(integer_block_rows(rows_, kSumRows)),
      quads_(divide_up(packing_.inputs, kQuad)),
      tile_bytes_(checked_size(round_up(quads_, kLanes), kTileQuadBytes)),
      input_bytes_(checked_size(divide_up(rows_, kIntegerTileRows), tile_bytes_)),
      term_bytes_(checked_size(round_up(rows_, kBufferAlignment), sizeof(RowTerms))),
      thread_bytes_(checked_size(kSumBytes + uint64_t{round_up(quads_, kLanes)} * kGatheredQuadBytes)),
      is_unsigned_(probe_full_bytes() == FullBytes::Unsigned) {}

size_t QuadPlan::scratch_bytes() const {
  return checked_size(uint64_t{input_bytes_} + term_bytes_ + uint64_t{thread_bytes_} * thread_count());
}

}  // namespace tenrec::kernels
