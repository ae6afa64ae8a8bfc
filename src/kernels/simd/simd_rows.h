#pragma once

#include <algorithm>

#include "kernels/simd/simd_math.h"

// The pieces that reductions, softmax and normalisations share.
namespace tenrec::kernels {

// Set in the first `count` lanes, fewer than four.
TENREC_INLINE I32x4 first_lanes(size_t count) {
  static constexpr int32_t kMasks[] = {-1, -1, -1, 0, 0, 0, 0};
  return load_as<I32x4>(kMasks + 3 - count);
}

// Reads rows that are too short to fill vectors the other way: a lane for each of four. If there are fewer, the spare
// lanes repeat the last.
class FourRows {
 public:
  FourRows(const float* x, size_t length, size_t rows)
      : first_(x),
        second_(rows > 1 ? first_ + length : first_),
        third_(rows > 2 ? second_ + length : second_),
        fourth_(rows > 3 ? third_ + length : third_) {}

  TENREC_INLINE F32x4 operator[](size_t column) const {
    return F32x4{first_[column], second_[column], third_[column], fourth_[column]};
  }

 private:
  const float* first_;
  const float* second_;
  const float* third_;
  const float* fourth_;
};

// Every lane of the result holds the combination of all four.
template <class Vector, class Combine>
TENREC_INLINE Vector fold_lanes(Vector v, Combine combine) {
  v = combine(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
  return combine(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
}

// Combines a row into every lane of the result. Four accumulators hide the latency of `combine`.
template <class Combine>
TENREC_INLINE F32x4 fold_row(const float* x, size_t count, F32x4 identity, Combine combine) {
  F32x4 total = identity;
  if (count >= 4 * kLanes) {
    F32x4 totals[4] = {identity, identity, identity, identity};
    for (; count >= 4 * kLanes; count -= 4 * kLanes, advance(x, 4 * kLanes)) {
      TENREC_UNROLL
      for (size_t index = 0; index < 4; ++index) totals[index] = combine(totals[index], load(x + index * kLanes));
    }
    total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
  }
  for (; count >= kLanes; count -= kLanes, x += kLanes) total = combine(total, load(x));
  if (count > 0) total = combine(total, first_lanes(count) ? load(x) : identity);
  return fold_lanes(total, combine);
}

}  // namespace tenrec::kernels
