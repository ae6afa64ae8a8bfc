#pragma once

#include "graph/node.h"

namespace tenrec {

// Gather and GatherElements.
struct Gather {
  enum Input : uint8_t { kData, kIndices };

  int64_t axis = 0;
};
TENREC_FIELDS(Gather, axis)

struct GatherND {
  using enum Gather::Input;

  int64_t batch_axes = 0;
};
TENREC_FIELDS(GatherND, batch_axes)

// ScatterElements, and ScatterND, which has no axis.
struct Scatter {
  enum Input : uint8_t { kData = Gather::kData, kIndices = Gather::kIndices, kUpdates };
  enum class Reduction : uint8_t { None, Add, Mul, Max, Min };

  int64_t axis = 0;
  Reduction reduction = Reduction::None;
};
TENREC_FIELDS(Scatter, axis, reduction)

// Of a gather or a scatter that has one, for data of this rank.
size_t indexed_axis(const Node& node, size_t rank);
// 0 for any but GatherND.
int64_t batch_axes_of(const Node& node);

}  // namespace tenrec
