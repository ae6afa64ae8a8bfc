#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace tenrec {

// What whoever drives a decoder must know of the constant tables that it looks its positions up in.
struct PositionTables {
  // The length above which it takes other tables, as LongRoPE does for its rotations, or 0. The keys that it has cached
  // by then no longer fit.
  int64_t switch_length = 0;
  // The sizes of the tables that it slices. A slice that finds one row left would be broadcast to all new tokens.
  Ints sliced_sizes;
};

PositionTables find_position_tables(const Graph& graph);

}  // namespace tenrec
