#include <algorithm>
#include <cmath>

#include "base/buffer.h"
#include "base/checked.h"
#include "kernels/elementwise/wide.h"
#include "kernels/reduce/reduce.h"
#include "kernels/simd/basics.h"

namespace tenrec::kernels {

Reduction::Reduction(BinaryOp op, bool average, ElementType type, std::span<const int64_t> shape, const Ints& axes)
    : op_(op), average_(average), type_(storage_type(type)), input_count_(checked_size(shape)) {
  size_t length = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const auto size = static_cast<size_t>(shape[axis]);
    if (axes.contains(static_cast<int64_t>(axis))) {
      length *= size;
    } else if (size != 1) {
      if (length > 1 && input_count_ > 0) add_passes(checked_size(shape.first(axis + 1)), length, output_count_);
      output_count_ *= size;
      length = 1;
    }
  }
  if (input_count_ == 0) {
    terms_ = 0;
  } else if (length > 1 || passes_.empty()) {
    add_passes(1, length, output_count_);
  }

  size_t bytes = 0;
  if (type_ != ElementType::Float32) {
    bytes = checked_size(input_count_, kWideSize);
  } else if (passes_.size() > 1) {
    bytes = passes_[0].outer * passes_[0].groups * passes_[0].inner * sizeof(float);
  }
  buffer_bytes_ = round_up(bytes, kBufferAlignment);
  checked_size(2, buffer_bytes_);
}

void Reduction::add_passes(size_t outer, size_t length, size_t inner) {
  terms_ *= length;
  do {
    // A row is spread over sixteen accumulators.
    const size_t group_size = std::min(length, inner == 1 ? 4 * kLanes * kMostAdditions : kMostAdditions);
    const size_t groups = divide_up(length, group_size);
    passes_.push_back({.outer = outer, .length = length, .inner = inner, .group_size = group_size, .groups = groups});
    length = groups;
  } while (length > 1);
}

double Reduction::identity() const {
  return op_ == BinaryOp::Add ? 0 : op_ == BinaryOp::Mul ? 1 : op_ == BinaryOp::Max ? -INFINITY : INFINITY;
}

}  // namespace tenrec::kernels
