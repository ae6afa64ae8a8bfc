#pragma once

#include "graph/node.h"

namespace tenrec {

// ReduceSum, ReduceMean, ReduceProd, ReduceMax and ReduceMin. The axes are an input only where they are computed.
struct Reduce {
  enum Input : uint8_t { kInput, kAxes };

  // What a list of axes, the field or the input, stands for.
  Ints reduced_axes(const Ints& given, size_t rank) const;

  Ints axes;
  bool keeps_axes = true;      // With a length of 1.
  bool empty_is_none = false;  // Otherwise an empty list of axes means all of them.
};
TENREC_FIELDS(Reduce, axes, keeps_axes, empty_is_none)

// ArgMax and ArgMin.
struct ArgReduce {
  enum Input : uint8_t { kInput };

  int64_t axis = 0;
  bool keeps_axis = true;
  bool takes_last = false;  // Of equal elements.
};
TENREC_FIELDS(ArgReduce, axis, keeps_axis, takes_last)

}  // namespace tenrec
