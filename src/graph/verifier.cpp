#include "graph/verifier.h"

#include <vector>

#include "base/error.h"

namespace tenrec {
namespace {

class Verifier {
 public:
  explicit Verifier(const Graph& graph)
      : graph_(graph), placed_(graph.node_id_limit()), use_counts_(graph.value_id_limit()) {}

  void run() {
    for (const Value* input : graph_.inputs()) {
      check(&input->graph() == &graph_ && input->kind() == Value::Kind::Input, *input, "is listed as an input");
    }
    for (const Node& node : graph_.nodes()) check_node(node);
    const Values outputs = graph_.outputs();
    for (const Value* output : outputs) check_read(*output);
    for (size_t id = 0; id < graph_.value_id_limit(); ++id) check_value(graph_.value_with_id(id), outputs);
  }

 private:
  static void check(bool holds, const Value& value, const char* fault) {
    if (!holds) fail(ErrorCode::InvalidGraph, "value {} \"{}\" {}", value.id(), value.name(), fault);
  }

  static void check(bool holds, const Node& node, const char* fault) {
    if (!holds) fail(ErrorCode::InvalidGraph, "node \"{}\" ({}) {}", node.name(), node.op, fault);
  }

  void check_read(const Value& value) {
    check(&value.graph() == &graph_, value, "belongs to another graph");
    check(value.kind() != Value::Kind::Undefined, value, "is used but not defined");
    check(value.producer() == nullptr || placed_[value.producer()->id()], value, "is used before it is computed");
    ++use_counts_[value.id()];
  }

  void check_node(const Node& node) {
    check(&node.graph() == &graph_, node, "belongs to another graph");
    check(node.name().empty() || graph_.names.has(node.name()), node, "has a name that isn't reserved");
    for (const Value* input : node.inputs()) {
      if (input != nullptr) check_read(*input);
    }
    for (const Value* output : node.outputs()) {
      check(output == nullptr || output->producer() == &node, node, "has an output with another producer");
    }
    for (const ControlEdge& edge : node.control_predecessors()) {
      check(edge.to == &node && &edge.from->graph() == &graph_, node, "has a stray control edge");
      check(placed_[edge.from->id()], node, "comes before a node that it must run after");
    }
    check(node.capture_count <= node.input_count(), node, "captures more values than it has inputs");
    for (const Subgraph& subgraph : node.subgraphs) {
      check(node.capture_count <= subgraph.graph->inputs().size(), node, "has a subgraph without its captures");
      verify(*subgraph.graph);
    }
    placed_[node.id()] = true;
  }

  void check_value(const Value& value, const Values& outputs) const {
    check(value.uses().size() == use_counts_[value.id()], value, "lists uses that it doesn't have");
    if (value.kind() == Value::Kind::Undefined) return;
    for (const Use& use : value.uses()) {
      const Value* read = use.node == nullptr ? outputs[use.slot] : use.node->input(use.slot);
      check(read == &value, value, "lists a use that reads another value");
    }
    check(value.name().empty() || graph_.find_value(value.name()) == &value, value, "isn't found by its name");
    check((value.kind() == Value::Kind::Computed) == (value.producer() != nullptr), value, "has the wrong kind");
    if (value.is_constant()) {
      const ValueType actual = type_of(value.initializer);
      check(value.element() == actual.element && value.type.dims == actual.dims, value, "differs from its data");
    }
    if (value.contents) {
      const auto count = static_cast<int64_t>(value.contents->size());
      check(value.has_rank() && product(value.dims()) == count, value, "has contents that don't fit its shape");
    }
    check(value.quantization == nullptr || is_float(value.quantization->scale.type()), value, "has no float scale");
  }

  const Graph& graph_;
  std::vector<bool> placed_;
  std::vector<size_t> use_counts_;
};

}  // namespace

void verify(const Graph& graph) { Verifier(graph).run(); }

}  // namespace tenrec
