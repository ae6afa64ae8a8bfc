#pragma once

#include <string>

#include "graph/graph.h"

namespace tenrec {

// A line for each node, such as `%y: float32[batch, 2] = Softmax(%x) {axis: -1}`. It is for people: nothing reads it.
std::string to_string(const Graph& graph);

}  // namespace tenrec
