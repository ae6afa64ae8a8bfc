#include "editing/transaction.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "editing/captures.h"
#include "editing/memory_reserve.h"
#include "graph/census.h"

namespace tenrec {
namespace {

// In the supply, the index, its owner and the means of undoing.
constexpr size_t kCopiesOfName = 6;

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
    mark_changes(scope, node, input->type, node.input(&input - reached.begin()));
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
  mark_changes(scope, node, reached.type, node.input(slot));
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

}  // namespace tenrec
