#pragma once

#include <vector>

#include "graph/graph.h"
#include "runtime/plan/instruction.h"

namespace tenrec {

// Cuts a graph's nodes into segments. One that sizes its own outputs stands alone, and a cut also falls before
// a node whose shape rule reads elements that only running can give.
std::vector<SegmentCode> cut_into_segments(const Graph& graph);

}  // namespace tenrec
