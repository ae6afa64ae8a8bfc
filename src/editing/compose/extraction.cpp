#include "editing/compose/extraction.h"

#include "base/error.h"
#include "base/key_table.h"
#include "editing/copy.h"
#include "graph/liveness.h"
#include "onnx/import/graph_importer.h"

namespace tenrec {
namespace {

// A set of nodes, values or functions, each with the id of its copy where that is wanted.
class Copies {
 public:
  explicit Copies(size_t capacity) : ids_(capacity) {}

  int64_t& id_of(const void* original) { return ids_.at(reinterpret_cast<intptr_t>(original)); }
  bool has(const void* original) const { return ids_.find(reinterpret_cast<intptr_t>(original)) != KeyTable::kAbsent; }

 private:
  KeyTable ids_;
};

void copy_nodes(std::span<Node* const> nodes, const Values& inputs, const Values& outputs, const Scope* scope,
                Graph& part) {
  size_t count = inputs.size() + outputs.size();
  for (const Node* node : nodes) count += 1 + node->input_count() + node->outputs().size();
  Copies copies(count);
  const auto add_copy = [&](const Value& value) -> Value& {
    // A node may also compute one of the inputs, and an outer graph may have the same names.
    std::string name = value.name();
    if (part.find_value(name) != nullptr) {
      while (value.graph().names.has(name)) name = part.names.fresh(value.name());
    }
    Value& copy = part.add_value(name);
    copy_details(value, copy);
    if (!copies.has(&value)) copies.id_of(&value) = static_cast<int64_t>(copy.id());
    return copy;
  };
  const auto read = [&](Value* given) -> Value* {
    if (given == nullptr) return nullptr;
    const Value& value = scope != nullptr ? scope->original(*given) : *given;
    if (copies.has(&value)) return &part.value_with_id(copies.id_of(&value));
    if (value.initializer.is_none())
      fail(ErrorCode::InvalidGraph, "the outputs need \"{}\", which is not among the inputs", value.name());
    Value& copy = add_copy(value);
    value.is_constant() ? part.define_constant(copy, value.initializer) : part.define_input(copy);
    return &copy;
  };

  for (const Value* input : inputs) {
    if (copies.has(input)) fail(ErrorCode::InvalidGraph, "input \"{}\" is listed twice", input->name());
    Value& copy = add_copy(*input);
    copy.initializer = Tensor();
    part.define_input(copy);
  }
  for (const Node* node : nodes) {
    Values operands = node->inputs();
    for (Value*& operand : operands) operand = read(operand);
    Values results = node->outputs();
    for (Value*& result : results) result = result == nullptr ? nullptr : &add_copy(*result);
    Node& copy = part.add_node(node->op, operands, results);
    part.name_node(copy, node->name());
    copy_details(*node, copy);
    copies.id_of(node) = static_cast<int64_t>(copy.id());
    for (const ControlEdge& edge : node->control_predecessors()) {
      if (copies.has(edge.from)) part.add_control_edge(part.node_with_id(copies.id_of(edge.from)), copy);
    }
  }
  Copies listed(outputs.size());
  for (Value* output : outputs) {
    if (listed.has(output)) fail(ErrorCode::InvalidGraph, "output \"{}\" is listed twice", output->name());
    listed.id_of(output) = 0;
    part.add_output(*read(output));
  }
}

void copy_functions_and_opsets(const OnnxModel& source, OnnxModel& part) {
  const ImportSession session(source);
  Copies called(source.functions.size());
  NameSupply domains;
  domains.reserve("");
  for (SmallVector<const Graph*> waiting{&part.graph}; !waiting.empty();) {
    const Graph& graph = *waiting.back();
    waiting.pop_back();
    for (const Node& node : graph.nodes()) {
      domains.reserve(node.domain);
      for (const Subgraph& subgraph : node.subgraphs) waiting.push_back(subgraph.graph.get());
      const OnnxFunction* function = session.find_function(node);
      if (function == nullptr || called.has(function)) continue;
      called.id_of(function) = 0;
      waiting.push_back(&function->body);
    }
  }
  for (const auto& function : source.functions) {
    if (called.has(function.get())) part.functions.push_back(copy_function(*function));
  }
  part.metadata.opsets.clear();
  for (const Opset& opset : source.metadata.opsets) {
    if (domains.has(opset.domain)) part.metadata.opsets.push_back(opset);
  }
}

}  // namespace

std::unique_ptr<OnnxModel> model_of_nodes(const OnnxModel& source, std::span<Node* const> nodes, const Values& inputs,
                                          const Values& outputs, const Scope* scope) {
  auto part = std::make_unique<OnnxModel>();
  part->metadata = source.metadata;
  part->graph.name = source.graph.name;
  copy_nodes(nodes, inputs, outputs, scope, part->graph);
  copy_functions_and_opsets(source, *part);
  return part;
}

std::unique_ptr<OnnxModel> extract(const OnnxModel& source, const Scope& scope, const Values& inputs,
                                   const Values& outputs) {
  Liveness liveness(scope.graph, inputs);
  liveness.need(outputs);
  SmallVector<Node*> nodes;
  for (Node& node : scope.graph.nodes()) {
    if (liveness.is_needed(node)) nodes.push_back(&node);
  }
  return model_of_nodes(source, nodes, inputs, outputs, &scope);
}

}  // namespace tenrec
