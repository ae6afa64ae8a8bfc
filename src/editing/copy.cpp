#include "editing/copy.h"

namespace tenrec {

void copy_details(const Node& from, Node& to) {
  to.op = from.op;
  to.domain = from.domain;
  to.version = from.version;
  to.attributes = from.attributes;
  to.capture_count = from.capture_count;
  to.unread_fields = from.unread_fields;
  to.subgraphs.clear();
  for (const Subgraph& subgraph : from.subgraphs) to.subgraphs.push_back({subgraph.name, copy_graph(*subgraph.graph)});
}

void copy_details(const Value& from, Value& to) {
  to.type = from.type;
  to.initializer = from.initializer;
  to.unread_fields = from.unread_fields;
}

Values copies_of(const Values& copies, Values originals) {
  for (Value*& value : originals) value = value == nullptr ? nullptr : copies[value->id()];
  return originals;
}

void copy_graph(const Graph& from, Graph& empty) {
  empty.name = from.name;
  empty.unread_fields = from.unread_fields;
  Values copies(from.value_id_limit());
  for (size_t id = 0; id < copies.size(); ++id) {
    const Value& value = from.value_with_id(id);
    if (value.kind() == Value::Kind::Undefined) continue;
    copies[id] = &empty.add_value(value.name());
    if (value.is_constant()) empty.define_constant(*copies[id], value.initializer);
    copy_details(value, *copies[id]);
  }
  for (Value* input : copies_of(copies, from.inputs())) empty.define_input(*input);
  SmallVector<Node*> nodes(from.node_id_limit());
  for (const Node& node : from.nodes()) {
    Node& copy = *(nodes[node.id()] =
                       &empty.add_node(node.op, copies_of(copies, node.inputs()), copies_of(copies, node.outputs())));
    empty.name_node(copy, node.name());
    copy_details(node, copy);
    for (const ControlEdge& edge : node.control_predecessors()) empty.add_control_edge(*nodes[edge.from->id()], copy);
  }
  empty.set_outputs(copies_of(copies, from.outputs()));
}

std::unique_ptr<Graph> copy_graph(const Graph& from) {
  auto copy = std::make_unique<Graph>();
  copy_graph(from, *copy);
  return copy;
}

std::unique_ptr<OnnxFunction> copy_function(const OnnxFunction& from) {
  auto copy = std::make_unique<OnnxFunction>();
  copy->domain = from.domain;
  copy->name = from.name;
  copy->defaults = from.defaults;
  copy_graph(from.body, copy->body);
  return copy;
}

std::unique_ptr<OnnxModel> copy_model(const OnnxModel& from) {
  auto copy = std::make_unique<OnnxModel>();
  copy->metadata = from.metadata;
  copy_graph(from.graph, copy->graph);
  for (const auto& function : from.functions) copy->functions.push_back(copy_function(*function));
  return copy;
}

}  // namespace tenrec
