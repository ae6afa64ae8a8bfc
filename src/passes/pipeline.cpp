#include "passes/pipeline.h"

#include "graph/verifier.h"
#include "passes/dead_code.h"

namespace tenrec {

void run_passes(Graph& graph, bool optimize) {
  remove_dead_code(graph);
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) run_passes(*subgraph.graph, optimize);
  }
#ifndef NDEBUG
  verify(graph);
#endif
}

}  // namespace tenrec
