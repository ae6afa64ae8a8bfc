#pragma once

#include "graph/node.h"

namespace tenrec {

// Every input is a part.
struct Concat {
  int64_t axis = 0;
  // The first part is a cache and the others are its new rows, so the output may go where the cache lies.
  bool appends = false;
};
TENREC_FIELDS(Concat, axis, appends)

// Without sizes, the parts are equal.
struct Split {
  enum Input : uint8_t { kInput, kSizes };

  int64_t axis = 0;
  bool uneven = false;  // The last part may be shorter.
};
TENREC_FIELDS(Split, axis, uneven)

}  // namespace tenrec
