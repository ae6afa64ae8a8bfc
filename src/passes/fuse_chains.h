#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// Joins neighbouring float elementwise nodes into Chain nodes, which pass over memory once. It hides them from other
// rewrites, so it runs last. It doesn't enter subgraphs.
void fuse_chains(Graph& graph, const Folding& folding);

}  // namespace tenrec
