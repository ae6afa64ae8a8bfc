#pragma once

#include "graph/concrete_node.h"

namespace tenrec {

// WriteCache is the past with the rows written into it along `axis`, so that each sequence along `batch_axis` then has
// its one of the lengths. Rows that are more than that are padding, and all start at 0. The result is as long as the
// capacity, filled up with zeros, unless the past is longer.
//
// SlideCache takes the same, as [batch, heads, rows, size], for a cache that only has to keep a `window` of the latest
// rows, and so stops growing once it has room for those. It has two more outputs: the rows that the past held, followed
// by the new ones; and how many of those each sequence has.
struct KvCache {
  enum Input : uint8_t { kPast, kRows, kLengths, kCapacity };
  enum Output : uint8_t { kPresent, kAllRows, kRowCounts };

  int64_t axis = 2;
  int64_t batch_axis = 0;
  int64_t window = 0;
};
TENREC_FIELDS(KvCache, axis, batch_axis, window)

// Whether the result of a WriteCache is the past and then the rows, with nothing between or after them.
bool only_appends(const ConcreteNode& write);

}  // namespace tenrec
