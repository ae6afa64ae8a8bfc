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

using Pass = void (*)(Graph&, const Folding&);

template <void (*kPass)(Graph&)>
void building_nothing(Graph& graph, const Folding& /*folding*/) {
  kPass(graph);
}

// The first passes run even without `optimize`.
constexpr size_t kCorrections = 1;

// Functions and attention are recognised as the exporter wrote them. Products take in their neighbours once the layout
// pass has removed the transposes between them, and chains get whatever elementwise work is left.
constexpr Pass kPasses[] = {
    restore_atan2,
    building_nothing<merge_common_subexpressions>,
    split_integers,
    [](Graph& graph, const Folding& folding) {
      apply_rules(graph, folding, {quantization_movement_rules(), integer_product_rules(), quantized_weight_rules()});
    },
    unpack_weights,
    [](Graph& graph, const Folding& folding) {
      apply_rules(graph, folding,
                  {simplification_rules(), function_rules(), attention_rules(), attention_operand_rules(),
                   channel_shuffle_rules()});
      split_gathers(graph, folding);
    },
    optimize_layout,
    building_nothing<merge_common_subexpressions>,
    [](Graph& graph, const Folding& folding) {
      apply_rules(graph, folding,
                  {quantization_movement_rules(), simplification_rules(), product_rules(), integer_epilogue_rules(),
                   attention_operand_rules()});
    },
    building_nothing<remove_dead_code>,
    fuse_chains,
};

void run_pass(Graph& graph, const Folding& folding, Pass pass) {
  pass(graph, folding);
#ifndef NDEBUG
  verify(graph);
#endif
}

}  // namespace

Pipeline::Pipeline(Graph& graph, const Folding& folding, Options options)
    : folding_(folding),
      keeps_codes_(options.keeps_codes),
      pass_count_(options.optimize ? std::size(kPasses) : kCorrections) {
  list_graphs(graph);
}

void Pipeline::list_graphs(Graph& graph) {
  run_pass(graph, folding_, building_nothing<remove_dead_code>);
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) list_graphs(*subgraph.graph);
  }
  graphs_.push_back(&graph);
}

bool Pipeline::step() {
  const Pass pass = kPasses[done_ % pass_count_];
  if (pass != unpack_weights || !keeps_codes_) run_pass(*graphs_[done_ / pass_count_], folding_, pass);
  return ++done_ < graphs_.size() * pass_count_;
}

}  // namespace tenrec
