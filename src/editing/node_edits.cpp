#include "editing/node_edits.h"

#include "base/error.h"
#include "base/key_table.h"
#include "graph/liveness.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

ControlEdge* find_control_edge(const Node& from, const Node& to) {
  for (ControlEdge& edge : to.control_predecessors()) {
    if (edge.from == &from) return &edge;
  }
  return nullptr;
}

}  // namespace

int64_t import_domain(Transaction& edit, const std::string& domain, int64_t version) {
  if (const int64_t imported = edit.document.opset(domain); imported != 0) return imported;
  std::vector<Opset>& opsets = edit.document.model->metadata.opsets;
  opsets.push_back({domain, version});
  edit.on_failure([&opsets] { opsets.pop_back(); });
  return version;
}

void check_opsets(Transaction& edit, const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (const int64_t version = import_domain(edit, node.domain, node.version); version != node.version) {
      fail(ErrorCode::InvalidGraph, "node \"{}\" is of opset {} of {}, but the graph has opset {}", node.name(),
           node.version, node.domain.empty() ? "ONNX" : node.domain, version);
    }
    for (const Subgraph& subgraph : node.subgraphs) check_opsets(edit, *subgraph.graph);
  }
}

Node& add_node(Transaction& edit, Scope& scope, const NodeRecipe& recipe) {
  Values outputs;
  for (const std::optional<std::string>& name : recipe.outputs)
    outputs.push_back(name ? &edit.add_value(scope, *name, recipe.op + "_output") : nullptr);
  Node& node = edit.add_node(scope, recipe.op, recipe.name, recipe.inputs, outputs);
  node.domain = recipe.domain;
  node.version = import_domain(edit, recipe.domain, recipe.version);
  node.attributes = recipe.attributes;
  return node;
}

void refuse_unknown_standard_operator(const Transaction& edit, const Node& node) {
  if (!node.domain.empty() || find_importer({}, node.op, node.version) != nullptr ||
      ImportSession(*edit.document.model).find_function(node) != nullptr)
    return;
  fail(ErrorCode::Unsupported, "Tenrec has no operator \"{}\" in opset {}. To add it all the same, give its `types`",
       node.op, node.version);
}

void remove_all(Transaction& edit, Scope& scope, std::span<Node* const> nodes, const Values& values) {
  KeyTable doomed(nodes.size());
  for (const Node* node : nodes) doomed.at(static_cast<int64_t>(node->id())) = 0;
  const auto check_unread = [&](const Value& value, const char* kind, const std::string& name) {
    for (const Use& use : value.uses()) {
      if (use.node != nullptr && doomed.find(static_cast<int64_t>(use.node->id())) != KeyTable::kAbsent) continue;
      fail(ErrorCode::InvalidGraph, "{} \"{}\" can't be removed while \"{}\" is {}", kind, name, value.name(),
           use.node == nullptr ? "an output of the graph" : text("read by node \"{}\"", use.node->name()));
    }
  };
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (output != nullptr) check_unread(*output, "node", node->name());
    }
  }
  for (const Value* value : values) {
    const Node* keeper = value->initializer.is_none() && value->producer() == nullptr ? scope.owner : value->producer();
    if (keeper != nullptr)
      fail(ErrorCode::InvalidGraph, "value \"{}\" can only be removed with node \"{}\"", value->name(), keeper->name());
    check_unread(*value, "value", value->name());
  }
  edit.touch_owner(scope);
  edit.on_success([&scope, values, nodes = SmallVector<Node*>(nodes)] {
    for (Node* node : nodes) {
      for (size_t slot = 0; slot < node->input_count(); ++slot) node->set_input(slot, nullptr);
    }
    for (Node* node : nodes) {
      if (node->is_removed()) continue;
      scope.forget_subgraphs(*node);
      scope.graph.remove(*node);
    }
    for (Value* value : values) {
      if (value->kind() != Value::Kind::Undefined) scope.graph.remove(*value);
    }
  });
}

void remove_unneeded(Transaction& edit, Scope& scope, const Values& spared) {
  Graph& graph = scope.graph;
  Liveness liveness(graph);
  liveness.need(graph.outputs());
  liveness.need(spared);
  SmallVector<Node*> nodes;
  for (Node& node : graph.nodes()) {
    if (!liveness.is_needed(node)) nodes.push_back(&node);
  }
  Values constants;
  for (size_t id = 0; id < graph.value_id_limit(); ++id) {
    Value& value = graph.value_with_id(id);
    if (!value.initializer.is_none() && !liveness.is_needed(value)) constants.push_back(&value);
  }
  remove_all(edit, scope, nodes, constants);
}

void add_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to) {
  edit.order(scope, from, to);
  if (find_control_edge(from, to) != nullptr) return;
  edit.on_failure([&scope, &edge = scope.graph.add_control_edge(from, to)] { scope.graph.remove(edge); });
}

bool remove_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to) {
  ControlEdge* edge = find_control_edge(from, to);
  if (edge != nullptr) edit.on_success([&scope, edge] { scope.graph.remove(*edge); });
  return edge != nullptr;
}

}  // namespace tenrec
