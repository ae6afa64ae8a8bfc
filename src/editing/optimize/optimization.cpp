#include "editing/optimize/optimization.h"

#include "base/words.h"
#include "editing/captures.h"
#include "editing/optimize/rewrites.h"
#include "graph/liveness.h"

namespace tenrec {
namespace {

size_t count_nodes(const Graph& graph) {
  size_t count = 0;
  for (const Node& node : graph.nodes()) {
    ++count;
    for (const Subgraph& subgraph : node.subgraphs) count += count_nodes(*subgraph.graph);
  }
  return count;
}

// One sweep in the order of the nodes. It goes on to the nodes that a rewrite puts in the place of another.
class Optimizer {
 public:
  Optimizer(Transaction& edit, Scope& scope, Proofs& proofs, OptimizationReport& report)
      : rewriter_(edit, scope, proofs, report) {}

  void run() {
    drop_unneeded();
    for (Node& node : rewriter_.graph.nodes()) {
      if (!rewriter_.is_gone(node)) visit(node);
    }
    drop_unneeded();
    rewriter_.free_on_success();
  }

 private:
  void drop_unneeded() {
    Graph& graph = rewriter_.graph;
    for (size_t id = 0; id < graph.value_id_limit(); ++id) {
      if (rewriter_.free_if_unused(&graph.value_with_id(id))) ++rewriter_.report[kUnusedConstants];
    }
    // An operator that nothing here knows may do more than compute its outputs.
    ImportSession session(*rewriter_.edit.document.model);
    const auto stays = [&](const Node& node) { return rewriter_.is_gone(node) || !session.knows(node); };
    for (Node* node : dead_nodes(graph, stays)) {
      rewriter_.remove(*node);
      ++rewriter_.report[kDeadNodes];
    }
  }

  // Returns whether the node is gone.
  bool rewrite(Node& node, bool is_pure, bool is_ordered) {
    if (!is_ordered && inline_branch(rewriter_, node)) return true;
    // Other runtimes find quantised operators by the pair around each.
    if (!is_pure || has_word("QuantizeLinear DequantizeLinear", node.op)) return false;
    if (!is_ordered && fold_constants(rewriter_, node)) return true;
    merge_moves(rewriter_, node);
    return drop_no_op(rewriter_, node) || fold_into_weights(rewriter_, node) || common_.merge(rewriter_, node);
  }

  void visit(Node& node) {
    rewriter_.insert_after(node);
    const auto [is_imported, is_pure] = rewriter_.proofs.infer(node);
    const bool is_ordered = rewriter_.is_ordered(node);
    if (is_imported && rewriter_.is_replaceable(node) && rewrite(node, is_pure, is_ordered)) return;
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      if (is_ordered) rewriter_.set_ordered(*output);
      // What stays computed is no constant to its readers.
      rewriter_.proofs.forget_elements(*output);
    }
    visit_subgraphs(node, is_ordered);
  }

  void visit_subgraphs(Node& node, bool is_ordered) {
    Transaction& edit = rewriter_.edit;
    for (const Subgraph& subgraph : node.subgraphs) {
      Proofs proofs(rewriter_.proofs, node, *subgraph.graph);
      Optimizer inner(edit, edit.document.scope_of(rewriter_.scope, node, *subgraph.graph), proofs, rewriter_.report);
      for (const Value* input : is_ordered ? subgraph.graph->inputs() : Values()) inner.rewriter_.set_ordered(*input);
      inner.run();
    }
    for (size_t place = 0; place < node.capture_count; ++place) {
      if (!is_capture_read(node, place)) edit.relink(node, capture_slot(node, place), nullptr);
    }
  }

  Rewriter rewriter_;
  CommonSubexpressions common_;
};

}  // namespace

OptimizationReport optimize(Document& document) {
  OptimizationReport report{};
  const Graph& graph = document.model->graph;
  report[kNodesBefore] = count_nodes(graph);
  Transaction::run(document, [&](Transaction& edit) {
    Proofs proofs(*document.model, graph);
    Optimizer(edit, document.main(), proofs, report).run();
  });
  report[kNodesAfter] = count_nodes(graph);
  return report;
}

}  // namespace tenrec
