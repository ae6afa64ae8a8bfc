#pragma once

#include "tensor/shape.h"

namespace tenrec {

// Like `normalize_axes`, for an operator to which it means nothing that an axis is named again.
inline Ints normalize_axis_set(std::span<const int64_t> axes, size_t rank) {
  Ints distinct;
  for (const int64_t axis : axes) {
    const auto index = static_cast<int64_t>(normalize_axis(axis, rank));
    if (!distinct.contains(index)) distinct.push_back(index);
  }
  return distinct;
}

}  // namespace tenrec
