#include "editing/compose/function_calls.h"

#include "base/error.h"
#include "editing/copy.h"
#include "editing/node_edits.h"

namespace tenrec {
namespace {

void resolve_all_references(Node& node, const Attributes& given) {
  node.attributes = resolve_references(node.attributes, given);
  for (const Subgraph& subgraph : node.subgraphs) {
    for (Node& inner : subgraph.graph->nodes()) resolve_all_references(inner, given);
  }
}

}  // namespace

SmallVector<Node*> nested_nodes(const OnnxModel& model, const Node& node) {
  const ImportSession session(model);
  SmallVector<Node*> found;
  NameSupply seen;
  const auto add = [&](const Graph& graph) {
    for (Node& inner : graph.nodes()) found.push_back(&inner);
  };
  for (size_t visited = 0; visited <= found.size(); ++visited) {
    const Node& outer = visited == 0 ? node : *found[visited - 1];
    for (const Subgraph& subgraph : outer.subgraphs) add(*subgraph.graph);
    const OnnxFunction* function = session.function_called_by(outer);
    if (function != nullptr && seen.reserve(text("{} {}", outer.domain, outer.op))) add(function->body);
  }
  return found;
}

std::optional<Values> inline_call(Transaction& edit, Scope& scope, const Node& call) {
  const OnnxFunction* function = ImportSession(*edit.document.model).function_called_by(call);
  if (function == nullptr) return std::nullopt;
  const Graph& body = function->body;
  const Attributes attributes = attributes_of_call(*function, call, call.attributes);
  check_opsets(edit, body);

  Values copies(body.value_id_limit());
  for (size_t slot = 0; slot < call.input_count(); ++slot) copies[body.inputs()[slot]->id()] = call.input(slot);
  SmallVector<Node*> nodes(body.node_id_limit());
  for (const Node& node : body.nodes()) {
    const Values inputs = copies_of(copies, node.inputs());
    for (const Value* captured : inputs.slice(inputs.size() - node.capture_count))
      require(captured != nullptr, "a subgraph reads an input that was left out");
    for (const Value* output : node.outputs()) {
      if (output != nullptr) copies[output->id()] = &edit.add_value(scope, {}, output->name());
    }
    Node& copy = *(nodes[node.id()] = &edit.add_node(scope, node.op, {}, inputs, copies_of(copies, node.outputs())));
    copy_details(node, copy);
    resolve_all_references(copy, attributes);
    for (const ControlEdge& edge : node.control_predecessors())
      add_control_edge(edit, scope, *nodes[edge.from->id()], copy);
  }
  return copies_of(copies, body.outputs());
}

}  // namespace tenrec
