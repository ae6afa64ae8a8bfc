#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/integer/blocks.h"
#include "kernels/integer/integer_product.h"

namespace tenrec::kernels {

// Turns sums into the result, for up to `kSumColumns` of its columns.
class IntegerEpilogue {
 public:
  // `width` is the number of columns in the whole result.
  IntegerEpilogue(const IntegerOperands& operands, size_t width, size_t first_column, size_t columns);

  // `sums` has `count` rows, each readable up to a multiple of 16 columns, and may be overwritten.
  void finish(uint32_t* sums, size_t sum_stride, size_t first_row, size_t count) const;

 private:
  void store_sums(const uint32_t* sums, size_t row) const;
  template <bool kToBytes>
  void scale_rows(const uint32_t* sums, size_t sum_stride, size_t first_row, size_t count, std::byte* y,
                  size_t y_stride) const;

  const IntegerOperands& operands_;
  size_t width_;
  size_t first_column_;
  size_t columns_;
  // Whether bytes come straight from the sums. If so, all that follows is divided by the result's scale.
  bool requantizes_;
  float low_;
  float high_;
  float residual_scale_;
  uint32_t integer_biases_[kSumColumns];
  float factors_[kSumColumns];
  float biases_[kSumColumns];
};

}  // namespace tenrec::kernels
