#pragma once

#include "graph/graph.h"

namespace tenrec {

// Runs the passes on an imported graph and its subgraphs. Without `optimize`, only dead code goes.
void run_passes(Graph& graph, bool optimize);

}  // namespace tenrec
