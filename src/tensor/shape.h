#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/small_vector.h"

// Concrete shapes, axes and permutations.
namespace tenrec {

// Counts a negative axis from the end. Throws if it is out of range.
size_t normalize_axis(int64_t axis, size_t rank);
// Also throws for an axis that is named twice. Keeps the order.
Ints normalize_axes(std::span<const int64_t> axes, size_t rank);

// from, from + 1, ..., to - 1
Ints axis_range(size_t from, size_t to);

// In elements, for a dense row-major tensor.
Ints dense_strides(std::span<const int64_t> shape);
// Whether the strides read a tensor of this shape, which isn't empty, as one run of elements.
bool is_contiguous(std::span<const int64_t> shape, std::span<const int64_t> strides);
// The strides that read a dense tensor as if it were broadcast to `rank` axes.
Ints broadcast_strides(std::span<const int64_t> shape, size_t rank);

// A shape seen as three axes.
struct AroundAxis {
  size_t outer;
  size_t length;
  size_t inner;
};
AroundAxis around_axis(std::span<const int64_t> shape, size_t axis);

// Moves `index` to the next position in `shape`, in row-major order. After the last, it is all zeros and this is false.
bool advance(std::span<int64_t> index, std::span<const int64_t> shape);

// A permutation is as in Transpose: axis i of the result is axis permutation[i] of the source.
Ints inverse_permutation(const Ints& permutation);
bool is_identity(const Ints& permutation);
Ints to_channels_last(size_t rank);
Ints to_channels_first(size_t rank);

template <class T>
SmallVector<T> permuted(const SmallVector<T>& items, const Ints& permutation) {
  SmallVector<T> result;
  for (const int64_t axis : permutation) result.push_back(items[axis]);
  return result;
}

}  // namespace tenrec
