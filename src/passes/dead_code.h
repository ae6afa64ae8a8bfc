#pragma once

#include "graph/graph.h"

namespace tenrec {

// Removes the nodes that no output depends on, by data or by a control edge, and frees unused constants.
void remove_dead_code(Graph& graph);

// Whether nothing reads its outputs or waits for it.
bool is_dead(const Node& node);

// Removes `node` if it is dead, and then whatever that leaves dead.
void remove_if_dead(Node& node);

// Frees `value` if it is a constant that nothing reads.
void free_if_unused(Value& value);

}  // namespace tenrec
