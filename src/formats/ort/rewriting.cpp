#include "formats/ort/rewriting.h"

namespace tenrec::ort {

Value& required_input(const Node& node, size_t slot) {
  require(node.input(slot) != nullptr && node.output() != nullptr && node.subgraphs.empty(),
          "{} node \"{}\" lacks an input or its output", node.op, node.name());
  return *node.input(slot);
}

Value* emit_before(Node& node, std::string_view op, const Values& inputs, const Attributes& attributes,
                   std::string_view domain) {
  Graph& graph = node.graph();
  Value& result = graph.add_value();
  Node& added = graph.add_node(op, inputs, {&result}, &node);
  added.domain = domain;
  added.attributes = attributes;
  return &result;
}

void become(Node& node, std::string_view op, const Values& inputs, const Attributes& attributes,
            std::string_view domain) {
  node.op = std::string(op);
  node.domain = domain;
  node.set_inputs(inputs);
  node.attributes = Attributes(attributes);
}

}  // namespace tenrec::ort
