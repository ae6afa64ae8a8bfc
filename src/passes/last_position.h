#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// Makes an output of shape [batch, positions, features] give its last position alone. The cut goes in front of the
// product that computes it, in the branches of an If too, so that a prefill spends nothing on the other positions'
// logits. An output of another rank stays as it is.
void keep_last_position(Graph& graph, const Folding& folding, size_t output);

}  // namespace tenrec
