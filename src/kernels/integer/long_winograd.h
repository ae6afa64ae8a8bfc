#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/integer/blocks.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/input.h"

// Winograd's F(4, 3) or F(3, 4) along the last axis, at the points 0, 1, -1, 2, -2 and infinity, for any dilation. A
// longer filter is cut into chunks, which add up as if they were more channels. The transformed inputs and weights fit
// 16 bits. The sums come out 24 times too large, and wrap, which leaves 29 exact bits once that is taken off.
namespace tenrec::kernels {

constexpr size_t kLongPoints = 6;

// Whether that is both exact and faster. It reads the weights as they are packed for any method.
bool suits_long_winograd(const Convolution& convolution);

class LongWinogradPlan {
 public:
  static constexpr size_t kMostItems = 64;

  explicit LongWinogradPlan(const Convolution& convolution);

  size_t scratch_bytes() const;
  void operator()(const IntegerOperands& operands) const;

 private:
  void run_block(const IntegerOperands& operands, size_t first_set, ColumnRange range, size_t thread) const;
  void finish(const IntegerEpilogue& epilogue, uint32_t* sums, size_t set, size_t end) const;

  IntegerPacking packing_;
  ConvolutionAxis along_;
  size_t chunk_taps_;
  // An item is this many outputs, a dilation apart. A set is the items that interleave, and so is consecutive outputs.
  size_t item_outputs_;
  size_t chunks_;  // Of one line of taps.
  size_t line_sets_;
  WidenedInput input_;
  size_t sets_;
  size_t depth_;  // At each point.
  size_t block_sets_;
  // From one point to the next.
  size_t input_stride_;
  size_t weight_stride_;
  size_t thread_bytes_;
};

// A thread's sums, and those of one panel at the points.
constexpr size_t kLongSums = LongWinogradPlan::kMostItems * (4 + 1) * kSumColumns;

}  // namespace tenrec::kernels
