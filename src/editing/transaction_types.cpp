// The part of a Transaction that infers again whatever its changes touch.
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "editing/captures.h"
#include "editing/transaction.h"

namespace tenrec {
namespace {

// Compared by their names, since an unknown dimension equals no other.
bool is_other_shape(const ValueType& type, const Value* old) {
  return old != nullptr && old->has_rank() &&
         (!type.dims || !std::ranges::equal(*type.dims, old->dims(), &Dim::reads_like));
}

constexpr uint8_t kOtherShape = 1;
constexpr uint8_t kOtherElement = 2;

uint8_t changes_between(const ValueType& type, const Value* old) {
  const bool is_other_element = old != nullptr && old->element() != type.element;
  return (is_other_shape(type, old) ? kOtherShape : 0) | (is_other_element ? kOtherElement : 0);
}

bool has_body(const Node& node) { return node.is("Loop") || node.is("Scan") || node.is("SequenceMap"); }

void refuse_stray_subgraphs(const Node& node) {
  for (const auto& [name, graph] : node.subgraphs) {
    const bool is_taken =
        node.is("If") ? name == "then_branch" || name == "else_branch" : has_body(node) && name == "body";
    if (!is_taken && node.domain.empty())
      fail(ErrorCode::InvalidGraph, "node \"{}\" ({}) takes no subgraph \"{}\"", node.name(), node.op, name);
  }
}

}  // namespace

void Transaction::set_facts(Scope& scope, Value& value, const Facts& facts) {
  if (const uint8_t changes = value.uses().empty() ? 0 : changes_between(facts.type, &value)) {
    for (const Use& use : value.uses()) {
      if (use.node != nullptr) mark_changes(scope, *use.node, changes);
    }
  }
  on_failure([&scope, &value, old = facts_of(scope, value)] { tenrec::set_facts(scope, value, old); });
  if (tenrec::set_facts(scope, value, facts)) touch_readers(scope, value);
}

void Transaction::touch_readers(Scope& scope, const Value& value) {
  for (const Use& use : value.uses()) {
    if (use.node != nullptr) touch(scope, *use.node, false);
  }
}

void Transaction::touch(Scope& scope, Node& node, bool edited) {
  if (edited && std::exchange(scope.is_unchecked(node), 0) != 0)
    on_failure([&scope, &node] { scope.is_unchecked(node) = 1; });
  touched_.push_back({&scope, &node});
}

void Transaction::touch_owner(Scope& scope) {
  if (scope.parent != nullptr && !inner_scopes_.contains(&scope)) inner_scopes_.push_back(&scope);
  if (scope.owner == nullptr) return;
  touch(*scope.parent, *scope.owner, false);
  touch_owner(*scope.parent);
}

// Inner graphs have higher ids, and go first. Within a graph the earliest node does, so that each is inferred once.
void Transaction::settle() {
  const auto is_later = [](const Touched& a, const Touched& b) {
    return a.scope != b.scope ? a.scope->id < b.scope->id : a.scope->order.precedes(*b.node, *a.node);
  };
  const Node* last = nullptr;
  for (size_t ordered = 0; !touched_.empty();) {
    while (ordered < touched_.size()) std::push_heap(touched_.begin(), touched_.begin() + ++ordered, is_later);
    std::pop_heap(touched_.begin(), touched_.begin() + ordered--, is_later);
    const auto [scope, node] = touched_.back();
    touched_.pop_back();
    if (std::exchange(last, node) != node) infer(*scope, *node);
  }
}

// A script can't tell 1 from 1.0, nor say what an empty list is a list of. The importer knows.
std::optional<std::vector<Facts>> Transaction::infer_adapting_attributes(Scope& scope, Node& node) {
  while (true) {
    try {
      return infer_outputs(*document.model, scope, node);
    } catch (const WrongAttributeKind& wrong) {
      const Attribute* given = node.attributes.find(wrong.name);
      const std::optional<Attribute> adapted = given == nullptr ? std::nullopt : converted(*given, wrong.wanted);
      if (!adapted) throw;
      on_failure([&node, old = *given] { node.attributes.set(old); });
      node.attributes.set(*adapted);
    }
  }
}

void Transaction::mark_changes(Scope& scope, const Node& node, uint8_t changes) {
  if (changes == 0) return;
  scope.input_changes(node) |= changes;
  on_failure([&scope, &node] { scope.input_changes(node) = 0; });
}

void Transaction::mark_changes(Scope& scope, const Node& node, const ValueType& type, const Value* old_input) {
  mark_changes(scope, node, changes_between(type, old_input));
}

// Importers go by what a subgraph is given, and put off a branch's faults until it runs. Other runtimes do neither.
void Transaction::match_subgraph_inputs(Scope& scope, Node& node, bool follows_node) {
  for (const Subgraph& subgraph : node.subgraphs) {
    Values inputs = document.scope_of(scope, node, *subgraph.graph).own_inputs();
    if (node.is("If") && !inputs.empty())
      fail(ErrorCode::InvalidGraph, "the {} of node \"{}\" can't have an input, \"{}\"", subgraph.name, node.name(),
           inputs[0]->name());
    if (!has_body(node)) continue;
    // From the end, since opset 8's Scan has a first input that its body lacks.
    for (Values given = own_inputs_of(node); !given.empty() && !inputs.empty(); given.pop_back(), inputs.pop_back()) {
      Value& input = *inputs.back();
      const ElementType element = given.back() == nullptr ? ElementType::Undefined : given.back()->element();
      if (element == ElementType::Undefined || input.element() == ElementType::Undefined || element == input.element())
        continue;
      if (!follows_node)
        fail(ErrorCode::InvalidGraph, "input \"{}\" of the body of node \"{}\" is {}, but is given {}", input.name(),
             node.name(), input.element(), element);
      remember(input);
      input.type.element = element;
    }
  }
}

// A Loop's count and condition don't depend on its inputs, and other runtimes want their shapes.
void Transaction::forget_subgraph_shapes(Scope& scope, Node& node) {
  for (const Subgraph& subgraph : node.subgraphs) {
    const Values inputs = document.scope_of(scope, node, *subgraph.graph).own_inputs();
    for (size_t index = node.is("Loop") ? 2 : 0; index < inputs.size(); ++index) {
      Value& input = *inputs[index];
      if (!input.initializer.is_none()) continue;
      remember(input);
      input.type.dims.reset();
    }
  }
}

// A shape that was declared, and not inferred, holds only for the inputs that the node had then.
void Transaction::infer(Scope& scope, Node& node) {
  const uint8_t changes = std::exchange(scope.input_changes(node), 0);
  const bool is_reshaped = (changes & kOtherShape) != 0;
  if (is_reshaped) forget_subgraph_shapes(scope, node);
  std::optional<std::vector<Facts>> facts;
  try {
    std::optional<std::vector<Facts>> inferred = infer_adapting_attributes(scope, node);
    if (inferred) refuse_stray_subgraphs(node);
    match_subgraph_inputs(scope, node, (changes & kOtherElement) != 0);
    facts = std::move(inferred);
    if (scope.is_unchecked(node) != 0) on_failure([&scope, &node] { scope.is_unchecked(node) = 1; });
    scope.is_unchecked(node) = 0;
  } catch (Error& error) {
    const bool is_about_size = error.code == ErrorCode::OutOfMemory || error.code == ErrorCode::Limit;
    if (!is_about_size) error.code = ErrorCode::InvalidGraph;
    if (scope.is_unchecked(node) == 0 || error.code == ErrorCode::OutOfMemory) throw;
  }
  for (size_t slot = 0; slot < node.outputs().size(); ++slot) {
    Value* output = node.output(slot);
    if (output == nullptr) continue;
    Facts known = facts ? (*facts)[slot] : Facts{output->type};
    if (!facts && is_reshaped) known.type.dims.reset();
    set_facts(scope, *output, known);
  }
  if (!node.subgraphs.empty()) document.stale.push_back({&scope, &node});
}

}  // namespace tenrec
