#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// Moves as few elements as it can between the layouts that operators need. Importers wrap each convolution in
// transposes; here every Transpose becomes only a note on how its value is held, each operator that can work in any
// layout takes the cheapest, and a real Transpose is made where a reader needs another.
void optimize_layout(Graph& graph, const Folding& folding);

}  // namespace tenrec
