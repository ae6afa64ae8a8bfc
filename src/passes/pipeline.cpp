#include "passes/pipeline.h"

#include "graph/verifier.h"
#include "passes/common_subexpressions.h"
#include "passes/dead_code.h"
#include "passes/fuse_chains.h"
#include "passes/layout.h"
#include "passes/restore_atan2.h"
#include "passes/rules.h"

namespace tenrec {
namespace {

using Pass = void (*)(Graph&);

// Functions and attention are recognised as the exporter wrote them. Products take in their neighbours once the layout
// pass has removed the transposes between them, and chains get whatever elementwise work is left.
constexpr Pass kOptimizations[] = {
    merge_common_subexpressions,
    split_integers,
    [](Graph& graph) { apply_rules(graph, {quantization_movement_rules(), integer_product_rules()}); },
    [](Graph& graph) {
      apply_rules(graph, {quantized_weight_rules(), simplification_rules(), function_rules(), attention_rules(),
                          attention_operand_rules()});
    },
    optimize_layout,
    merge_common_subexpressions,
    [](Graph& graph) {
      apply_rules(graph, {quantization_movement_rules(), simplification_rules(), product_rules(),
                          integer_epilogue_rules(), attention_operand_rules()});
    },
    remove_dead_code,
    fuse_chains,
};

void run_pass(Graph& graph, Pass pass) {
  pass(graph);
#ifndef NDEBUG
  verify(graph);
#endif
}

}  // namespace

void run_passes(Graph& graph, bool optimize) {
  run_pass(graph, remove_dead_code);
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) run_passes(*subgraph.graph, optimize);
  }
  run_pass(graph, restore_atan2);
  if (!optimize) return;
  for (const Pass pass : kOptimizations) run_pass(graph, pass);
}

}  // namespace tenrec
