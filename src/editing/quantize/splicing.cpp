#include "editing/quantize/splicing.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "editing/captures.h"
#include "editing/node_edits.h"

namespace tenrec {
namespace {

struct ScopedValue {
  Scope* scope;
  Value* value;
};

// Cuts the value off from what it is made of, and lists that.
void cut_off(Transaction& edit, Scope& scope, Value& value, SmallVector<ScopedValue>& sources) {
  const auto cut = [&](Scope& home, Node& node, size_t slot) {
    if (node.input(slot) == nullptr) return;
    sources.push_back({&home, node.input(slot)});
    edit.relink(node, slot, nullptr);
  };
  if (Node* node = value.producer()) {
    const auto is_read = [](const Value* output) { return output != nullptr && !output->uses().empty(); };
    if (node->has_control_edges() || std::ranges::any_of(node->outputs(), is_read)) return;
    for (size_t slot = 0; slot < node->input_count(); ++slot) cut(scope, *node, slot);
    edit.on_success([&scope, node] {
      if (!node->is_removed()) scope.graph.remove(*node);
    });
  } else if (!value.initializer.is_none()) {
    edit.on_success([&scope, &value] {
      if (value.kind() != Value::Kind::Undefined) scope.graph.remove(value);
    });
  } else if (scope.owner != nullptr) {
    for (size_t place = 0; place < scope.owner->capture_count; ++place) {
      if (&stand_in(*scope.owner, scope.graph, place) == &value && !is_capture_read(*scope.owner, place))
        cut(*scope.parent, *scope.owner, capture_slot(*scope.owner, place));
    }
  }
  if (!scope.folded(value).is_none()) edit.on_success([&scope, &value] { scope.folded(value).clear(); });
}

}  // namespace

Splice Splice::after(Transaction& edit, Scope& scope, Value& value) {
  Node* next = value.producer() != nullptr ? value.producer()->link.next : scope.graph.nodes().first();
  return {edit, scope, next, scope.original(value).name()};
}

Value* Splice::add_constant(Scope& home, const Tensor& elements, std::string_view suffix) {
  Value& value = home.graph.add_value(edit_.fresh_name(home, text("{}_{}", stem_, suffix)));
  home.graph.define_constant(value, elements);
  edit_.on_failure([&home, &value] {
    // Nodes drop their captures only once all else is undone.
    while (!value.uses().empty()) relink(*value.uses().first(), nullptr);
    home.graph.remove(value);
  });
  return &value;
}

Values Splice::reached(Values inputs) {
  for (Value*& input : inputs) input = &edit_.reach(scope_, *input);
  return inputs;
}

Values Splice::add_all(const Operation& operation, std::initializer_list<std::string_view> suffixes) {
  Graph& graph = scope_.graph;
  const Values inputs = reached(operation.inputs);
  const int64_t version = import_domain(edit_, std::string(operation.domain), 1);
  const std::string name = edit_.fresh_name(scope_, std::string(operation.op));
  Values outputs;
  for (const std::string_view suffix : suffixes)
    outputs.push_back(&graph.add_value(edit_.fresh_name(scope_, text("{}_{}", stem_, suffix))));
  Node& node = graph.add_node(operation.op, inputs, outputs, before_);
  edit_.on_failure([&graph, &node] { graph.remove(node); });
  graph.name_node(node, name);
  node.domain = operation.domain;
  node.version = version;
  node.attributes = operation.attributes;
  scope_.order.number(node);
  edit_.document.infer(scope_, node, false);
  return outputs;
}

void Splice::change(Node& node, const Operation& operation) {
  const Values inputs = reached(operation.inputs);
  edit_.remember(node);
  edit_.on_failure([&node, domain = node.domain] { node.domain = domain; });
  node.op = operation.op;
  node.domain = operation.domain;
  node.version = import_domain(edit_, node.domain, 1);
  node.attributes = operation.attributes;
  node.set_inputs(inputs);
}

void remove_if_unread(Transaction& edit, Scope& scope, Value& value) {
  for (SmallVector<ScopedValue> waiting{{&scope, &value}}; !waiting.empty();) {
    const ScopedValue next = waiting.back();
    waiting.pop_back();
    if (next.value->uses().empty()) cut_off(edit, *next.scope, *next.value, waiting);
  }
}

}  // namespace tenrec
