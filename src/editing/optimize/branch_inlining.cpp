#include "editing/captures.h"
#include "editing/copy.h"
#include "editing/optimize/rewrites.h"

namespace tenrec {
namespace {

// Returns the copies of its outputs.
Values copy_branch(Rewriter& rewriter, const Graph& branch, Node& owner) {
  Values copies(branch.value_id_limit());
  const Values captures = captures_of(owner);
  for (size_t place = 0; place < captures.size(); ++place)
    copies[stand_in(owner, branch, place).id()] = captures[place];
  const auto copied = [&](Values values) {
    for (Value*& value : values) {
      if (value == nullptr) continue;
      Value*& copy = copies[value->id()];
      if (copy == nullptr) {
        copy = value->initializer.is_none()
                   ? &rewriter.graph.add_value(rewriter.edit.fresh_name(rewriter.scope, value->name()))
                   : &rewriter.add_constant(value->initializer, value->name());
        copy_details(*value, *copy);
      }
      value = copy;
    }
    return values;
  };
  SmallVector<Node*> nodes(branch.node_id_limit());
  for (const Node& node : branch.nodes()) {
    Node& copy = *(nodes[node.id()] =
                       &rewriter.add_node(node.op, node.name(), copied(node.inputs()), copied(node.outputs()), owner));
    copy_details(node, copy);
    for (const ControlEdge& edge : node.control_predecessors())
      rewriter.graph.add_control_edge(*nodes[edge.from->id()], copy);
    rewriter.edit.document.infer(rewriter.scope, copy, true);
  }
  return copied(branch.outputs());
}

}  // namespace

bool inline_branch(Rewriter& rewriter, Node& node) {
  Proofs& proofs = rewriter.proofs;
  if (!node.is("If") || proofs.elements(node.input(0)).count() != 1) return false;
  const char* name = proofs.is_all(node.input(0), 0) ? "else_branch" : "then_branch";
  for (const Subgraph& branch : node.subgraphs) {
    if (branch.name != name || branch.graph->outputs().size() != node.outputs().size()) continue;
    rewriter.replace(node, copy_branch(rewriter, *branch.graph, node), kInlinedBranches);
    return true;
  }
  return false;
}

}  // namespace tenrec
