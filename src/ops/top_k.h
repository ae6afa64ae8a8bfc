#pragma once

#include "graph/node.h"

namespace tenrec {

// Its results are sorted.
struct TopK {
  enum Input : uint8_t { kInput, kCount };
  enum Output : uint8_t { kValues, kIndices };

  int64_t axis = -1;
  bool largest = true;
};
TENREC_FIELDS(TopK, axis, largest)

}  // namespace tenrec
