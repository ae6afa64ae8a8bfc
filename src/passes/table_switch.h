#pragma once

#include <cstdint>
#include <optional>

#include "graph/graph.h"

namespace tenrec {

// The length above which a decoder takes other constant tables, as LongRoPE does for its rotations. The keys that it
// has cached by then no longer fit, so whoever drives it must start afresh there.
std::optional<int64_t> find_table_switch(const Graph& graph);

}  // namespace tenrec
