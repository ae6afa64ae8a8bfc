#pragma once

#include <cstddef>

#include "kernels/integer/input.h"
#include "kernels/integer/integer_product.h"

// The input is widened once, and the tiles read their windows where they lie in that copy. The weights stay 8-bit, and
// are widened a panel at a time, for a block of rows.
namespace tenrec::kernels {

class IntegerDirectPlan {
 public:
  explicit IntegerDirectPlan(const Convolution& convolution);

  size_t scratch_bytes() const;
  void operator()(const IntegerOperands& operands) const;

 private:
  void run_block(const IntegerOperands& operands, size_t first_row, size_t group, size_t begin, size_t end,
                 size_t thread) const;

  IntegerPacking packing_;
  WidenedInput input_;
  size_t pixels_;
  size_t height_;
  bool has_few_rows_;
  size_t thread_bytes_;
  SmallVector<size_t> offsets_;
};

}  // namespace tenrec::kernels
