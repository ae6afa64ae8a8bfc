#pragma once

#include <vector>

#include "graph/graph.h"
#include "runtime/instruction.h"

namespace tenrec {

// Packs each node's weights, one node at a time. Afterwards a constant is either in memory, or only an outline because
// every node that reads it has its own packed form. Nothing refers to the model's files any more.
std::vector<Instruction> pack_nodes(Graph& graph);

}  // namespace tenrec
