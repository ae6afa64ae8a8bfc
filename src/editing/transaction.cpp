#include "editing/transaction.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "editing/memory_reserve.h"
#include "graph/census.h"

namespace tenrec {
namespace {

// Compared as text, since an unknown dimension equals no other.
bool is_other_shape(const ValueType& type, const Value* old) {
  return old != nullptr && old->has_rank() && (!type.dims || text("{}", *type.dims) != text("{}", old->dims()));
}

// In the supply, the index, its owner and the means of undoing.
constexpr size_t kCopiesOfName = 6;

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

void Transaction::run(Document& document, FunctionRef<void(Transaction&)> changes) {
  Transaction transaction(document);
  const auto drop_unused_captures = [&] {
    for (Scope* scope : transaction.inner_scopes_) {
      if (!scope->is_gone() && (scope->owner == nullptr || !scope->owner->is_removed())) scope->drop_unused_captures();
    }
  };
  try {
    transaction.set_aside();
    changes(transaction);
    transaction.settle();
    transaction.set_aside();
  } catch (...) {
    document.is_torn = true;
    for (auto& undos = transaction.undos_; !undos.empty(); undos.pop_back()) undos.back()();
    drop_unused_captures();
    document.stale.clear();
    document.is_torn = false;
    throw;
  }
  document.is_torn = true;
  document.is_edited = true;
  for (const Function<void()>& finish : transaction.finishes_) finish();
  drop_unused_captures();
  document.is_torn = false;
  try {
    document.catch_up();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the edit stands, and the next reader catches up.
  }
}

// One step may double any list that has an item for each value, or for each step.
void Transaction::set_aside(size_t bytes) {
  constexpr size_t kLeast = 64 << 10;
  constexpr size_t kPerItem = 32;
  largest_change_ = std::max(largest_change_, bytes);
  keep_in_reserve(kLeast + largest_change_ + kPerItem * (count_all_values() + undos_.size()));
}

void Transaction::on_failure(Function<void()> undo) {
  undos_.push_back(std::move(undo));
  set_aside();
}

void Transaction::reserve(Scope& scope, const std::string& name) {
  set_aside(kCopiesOfName * name.size());
  if (scope.graph.names.reserve(name)) release_on_failure(scope.graph.names, name, {});
}

std::string Transaction::fresh_name(NameSupply& names, const std::string& prefix) {
  set_aside(kCopiesOfName * prefix.size());
  std::string name = names.fresh(prefix);
  release_on_failure(names, name, prefix);
  return name;
}

void Transaction::release_on_failure(NameSupply& names, const std::string& name, const std::string& prefix) {
  on_failure([&names, taken = name, start = prefix] { names.release(taken, start); });
}

void Transaction::relink(Node& node, size_t slot, Value* value) {
  on_failure([&node, slot, old = node.input(slot)] { node.set_input(slot, old); });
  node.set_input(slot, value);
}

void Transaction::remember(Node& node) {
  on_failure([&node, op = node.op, version = node.version, attributes = node.attributes, inputs = node.inputs()] {
    node.op = op;
    node.version = version;
    node.attributes = attributes;
    node.set_inputs(inputs);
  });
}

void Transaction::remember(Value& value) {
  on_failure([&value, type = value.type, fields = value.unread_fields] {
    value.type = type;
    value.unread_fields = fields;
  });
}

Value& Transaction::add_value(Scope& scope, const std::string& name, const std::string& prefix) {
  Value& value = scope.graph.add_value();
  rename(scope, value, name.empty() ? fresh_name(scope, prefix) : name);
  scope.has_made_up_name(value) = name.empty() ? 1 : 0;
  return value;
}

void Transaction::rename(Scope& scope, Value& value, const std::string& name) {
  if (name.empty()) fail(ErrorCode::InvalidGraph, "value \"{}\" can't have an empty name", value.name());
  reserve(scope, name);
  set_name(scope, value, name);
}

void Transaction::set_name(Scope& scope, Value& value, const std::string& name) {
  set_aside(kCopiesOfName * value.name().size());
  std::string old = value.name();
  scope.graph.rename(value, name);
  on_failure([&scope, &value, old = std::move(old), was_made_up = std::exchange(scope.has_made_up_name(value), 0)] {
    scope.graph.rename(value, old);
    scope.has_made_up_name(value) = was_made_up;
  });
}

void Transaction::rename(Scope& scope, Node& node, const std::string& name) {
  if (name.empty()) fail(ErrorCode::InvalidGraph, "node \"{}\" can't have an empty name", node.name());
  if (name == node.name()) return;
  if (scope.graph.find_node(name) != nullptr) fail(ErrorCode::InvalidGraph, "two nodes are named \"{}\"", name);
  set_aside(kCopiesOfName * node.name().size());
  reserve(scope, name);
  on_failure([&scope, &node, old = node.name()] { scope.graph.name_node(node, old); });
  scope.graph.name_node(node, name);
}

Node& Transaction::add_node(Scope& scope, std::string_view op, const std::string& name, const Values& inputs,
                            const Values& outputs) {
  Values reached = inputs;
  for (Value*& input : reached) input = input == nullptr ? nullptr : &reach(scope, *input);
  set_aside();
  Node& node = scope.graph.add_node(op, reached, outputs);
  scope.order.number(node);
  on_failure([&scope, &node] {
    scope.forget_subgraphs(node);
    scope.graph.remove(node);
  });
  rename(scope, node, name.empty() ? fresh_name(scope, std::string(op)) : name);
  touch(scope, node);
  return node;
}

Value& Transaction::reach(Scope& scope, Value& value) {
  set_aside();
  if (scope.parent != nullptr && !inner_scopes_.contains(&scope)) inner_scopes_.push_back(&scope);
  return scope.reach(value, [this](Scope& outer, Node& owner, Value& captured) {
    if (captured.producer() != nullptr) order(outer, *captured.producer(), owner);
  });
}

void Transaction::order(Scope& scope, Node& first, Node& second) {
  for (Node* node : scope.order.blocking(first, second)) {
    on_failure([&scope, node, next = node->link.next] { scope.order.move(*node, next); });
    scope.order.move(*node, &second);
  }
}

void Transaction::set_inputs(Scope& scope, Node& node, const Values& inputs) {
  const auto set_own = [&node](Values own) {
    own.append(captures_of(node));
    node.set_inputs(own);
  };
  Values reached = inputs;
  for (Value*& input : reached) {
    if (input == nullptr) continue;
    input = &reach(scope, *input);
    mark_changes(scope, node, changes_between(input->type, node.input(&input - reached.begin())));
    if (input->producer() != nullptr) order(scope, *input->producer(), node);
  }
  set_aside(2 * sizeof(Use) * node.input_count());
  on_failure([set_own, old = own_inputs_of(node)] { set_own(old); });
  set_own(reached);
  touch(scope, node);
  touch_owner(scope);
}

void Transaction::set_input(Scope& scope, Node& node, size_t slot, Value& value) {
  Value& reached = reach(scope, value);
  if (reached.producer() != nullptr) order(scope, *reached.producer(), node);
  mark_changes(scope, node, changes_between(reached.type, node.input(slot)));
  relink(node, slot, &reached);
  touch(scope, node, false);
  touch_owner(scope);
}

void Transaction::set_outputs(Scope& scope, const Values& outputs) {
  Values reached = outputs;
  for (Value*& output : reached) output = &reach(scope, *output);
  on_failure([&scope, old = scope.graph.outputs()] { scope.graph.set_outputs(old); });
  scope.graph.set_outputs(reached);
  touch_owner(scope);
}

void Transaction::add_output(Scope& scope, Value& value) {
  scope.graph.add_output(value);
  on_failure([&scope] {
    Values outputs = scope.graph.outputs();
    outputs.pop_back();
    scope.graph.set_outputs(outputs);
  });
  touch_owner(scope);
}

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
    for (size_t slot = node.is("Loop") ? 2 : 0; slot < inputs.size(); ++slot) {
      Value& input = *inputs[slot];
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
