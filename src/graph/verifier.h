#pragma once

#include "graph/graph.h"

namespace tenrec {

// Throws `invalid-graph` at the first invariant that the graph or one of its subgraphs breaks.
void verify(const Graph& graph);

}  // namespace tenrec
