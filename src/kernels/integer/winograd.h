#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/integer/blocks.h"
#include "kernels/integer/epilogue.h"
#include "kernels/integer/input.h"

// Each patch of 2x2 outputs takes 16 products for a pair of channels, where the direct method takes 36. The transforms
// only add, which 16 bits have room for, and the halving that the weights would need is left until the sums. The
// weights are transformed as they are widened, so they too stay 8-bit in memory.
namespace tenrec::kernels {

constexpr size_t kPatchPoints = 16;
constexpr size_t kMostPatches = kSumRows / 4;
constexpr size_t kShortLanes = 2 * kLanes;  // Of 16 bits each.

// Whether Winograd's F(2x2, 3x3) is both exact and faster. It reads the weights as they are packed for any method.
bool suits_integer_winograd(const Convolution& convolution);

class IntegerWinogradPlan {
 public:
  explicit IntegerWinogradPlan(const Convolution& convolution);

  size_t scratch_bytes() const;
  void operator()(const IntegerOperands& operands) const;

 private:
  IntegerWinogradPlan(const Convolution& convolution, const Convolution& patches);

  void run_block(const IntegerOperands& operands, size_t first, ColumnRange range, size_t thread) const;
  void finish(const IntegerEpilogue& epilogue, uint32_t* sums, size_t patch, size_t end) const;

  IntegerPacking packing_;
  WidenedInput input_;
  size_t height_;
  size_t width_;
  size_t patches_;
  size_t block_patches_;
  // From one point to the next.
  size_t input_stride_;
  size_t weight_stride_;
  size_t thread_bytes_;
};

}  // namespace tenrec::kernels
