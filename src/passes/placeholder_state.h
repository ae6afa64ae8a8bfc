#pragma once

#include "graph/graph.h"

namespace tenrec {

// The two branches of an If must give the same outputs, so a merged decoder's cached branch gives an empty constant for
// the cross-attention cache that it only reads. This makes such a branch give back `input`, which the output feeds.
void keep_state_in_place_of_placeholder(Graph& graph, size_t input, size_t output);

}  // namespace tenrec
