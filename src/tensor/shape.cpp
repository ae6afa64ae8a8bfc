#include "tensor/shape.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"

namespace tenrec {

size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "axis {} is out of range for rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Ints normalize_axes(std::span<const int64_t> axes, size_t rank) {
  if (rank > kMaxRank) fail(ErrorCode::Limit, "rank {} is beyond the limit of {}", rank, kMaxRank);
  Ints normalized;
  for (const int64_t axis : axes) {
    const auto index = static_cast<int64_t>(normalize_axis(axis, rank));
    require(!normalized.contains(index), "the axes {} name axis {} twice", axes, index);
    normalized.push_back(index);
  }
  return normalized;
}

Ints axis_range(size_t from, size_t to) {
  Ints axes;
  for (size_t axis = from; axis < to; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

Ints dense_strides(std::span<const int64_t> shape) {
  Ints strides(shape.size());
  uint64_t stride = 1;  // Unsigned, so that a shape that is yet to be refused may wrap.
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = static_cast<int64_t>(stride);
  return strides;
}

bool is_contiguous(std::span<const int64_t> shape, std::span<const int64_t> strides) {
  int64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    if (shape[axis] == 0 || (shape[axis] != 1 && strides[axis] != dense)) return false;
  }
  return true;
}

Ints broadcast_strides(std::span<const int64_t> shape, size_t rank) {
  Ints strides(rank - shape.size());
  strides.append(dense_strides(shape));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[rank - shape.size() + axis] = 0;
  }
  return strides;
}

AroundAxis around_axis(std::span<const int64_t> shape, size_t axis) {
  return {checked_size(shape.first(axis)), checked_size(shape[axis]), checked_size(shape.subspan(axis + 1))};
}

bool advance(std::span<int64_t> index, std::span<const int64_t> shape) {
  for (size_t axis = index.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < shape[axis]) return true;
  }
  return false;
}

Ints inverse_permutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) inverse[permutation[axis]] = static_cast<int64_t>(axis);
  return inverse;
}

bool is_identity(const Ints& permutation) { return permutation == axis_range(0, permutation.size()); }

Ints to_channels_last(size_t rank) {
  require(rank >= 2, "a tensor with a batch and channels has at least rank 2, not {}", rank);
  Ints permutation = axis_range(0, rank);
  permutation.erase(1);
  permutation.push_back(1);
  return permutation;
}

Ints to_channels_first(size_t rank) { return inverse_permutation(to_channels_last(rank)); }

}  // namespace tenrec
