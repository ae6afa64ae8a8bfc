#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// Where an output is an input with more rows along some axis, as a key-value cache is, this makes that axis the
// outermost of both, so that the new rows can be appended in place. Returns the permutation, as in Transpose, that
// takes a tensor to the order in which the graph now wants and gives it; or nothing, if the output isn't such a one.
Ints hold_growing_axis_first(Graph& graph, const Folding& folding, size_t input, size_t output);

}  // namespace tenrec
