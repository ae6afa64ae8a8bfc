#pragma once

#include <vector>

#include "editing/scope.h"

namespace tenrec {

// Nodes that one device runs in one go.
struct Part {
  int64_t device = 0;
  // In order. A Constant node without control edges is in every part that reads it.
  SmallVector<Node*> nodes;
  Values inputs;  // No constants.
  // What the graph returns or other parts read, and the results of nodes that other parts must run after.
  Values outputs;
};

// Splits a graph into parts, in an order in which they can run. No two parts of one device could be merged without
// making a cycle. `devices` has a number for each node, by id; where devices compete for large parts, the lower wins.
// It takes one pass over the graph for each number.
std::vector<Part> partition(const Graph& graph, const Ints& devices);

// Old files list their initializers as inputs too, which tells a device that they may change.
void make_defaults_constant(Graph& graph);

// Leaves one node, at the end of the graph, in place of the part's. It has the first one's name, and its outputs have
// the names and types of the part's. Control edges are dropped, nothing is inferred, and it can't be undone. The caller
// then moves all that depend on it behind it.
Node& collapse(Scope& scope, const Part& part, std::string_view op);

}  // namespace tenrec
