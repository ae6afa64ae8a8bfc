#include "editing/value_edits.h"

#include <algorithm>

#include "base/error.h"
#include "editing/node_edits.h"

namespace tenrec {
namespace {

void remove_on_failure(Transaction& edit, Scope& scope, Value& value) {
  edit.on_failure([&scope, &value] { scope.graph.remove(value); });
}

Value& as_output(Transaction& edit, Scope& scope, Value& value, const std::string& name) {
  return name.empty() && &scope.home_of(value) == &scope ? value : under_name(edit, scope, value, name);
}

[[noreturn]] void refuse_repeated_output(const Value& output) {
  fail(ErrorCode::InvalidGraph, "two outputs are named \"{}\"", output.name());
}

}  // namespace

bool contradicts(const ValueType& inferred, const ValueType& declared) {
  if (inferred.element == ElementType::Undefined) return false;
  return inferred.element != declared.element || inferred.container != declared.container ||
         (inferred.dims && declared.dims && conflicts(*inferred.dims, *declared.dims));
}

Value& add_input(Transaction& edit, Scope& scope, const std::string& name, const ValueType& type) {
  Value& value = edit.add_value(scope, name, "input");
  value.type = type;
  scope.graph.define_input(value, scope.graph.inputs().size() - scope.capture_count());
  remove_on_failure(edit, scope, value);
  edit.touch_owner(scope);
  return value;
}

Value& add_constant(Transaction& edit, Scope& scope, const std::string& name, const Tensor& elements) {
  Value& value = edit.add_value(scope, name, "constant");
  scope.graph.define_constant(value, elements);
  remove_on_failure(edit, scope, value);
  return value;
}

void set_type(Transaction& edit, Scope& scope, Value& value, const ValueType& type) {
  if (!value.initializer.is_none())
    fail(ErrorCode::InvalidGraph, "constant \"{}\" has the type of its data", value.name());
  Facts facts{type};
  if (const Node* node = value.producer(); node != nullptr && scope.is_unchecked(*node) == 0) {
    if (const auto inferred = infer_outputs(*edit.document.model, scope, *node))
      facts = (*inferred)[std::find(node->outputs().begin(), node->outputs().end(), &value) - node->outputs().begin()];
    if (contradicts(facts.type, type))
      fail(ErrorCode::InvalidGraph, "value \"{}\" is {}, and so can't be {}", value.name(), facts.type, type);
    if (!facts.contents) facts.type = with_declared(facts.type, type, true);
  }
  edit.set_facts(scope, value, facts);
  edit.touch_owner(scope);
}

bool fix_input_dims(Transaction& edit, Scope& scope, std::string_view name, int64_t size) {
  bool found = false;
  for (Value* input : scope.own_inputs()) {
    ValueType type = input->type;
    if (!input->initializer.is_none() || !fix_dims(type, name, size)) continue;
    set_type(edit, scope, *input, type);
    found = true;
  }
  return found;
}

void set_elements(Transaction& edit, Scope& scope, Value& constant, const Tensor& elements) {
  if (constant.initializer.is_none()) fail(ErrorCode::InvalidGraph, "value \"{}\" is not a constant", constant.name());
  edit.on_failure([&constant, old = constant.initializer] { constant.initializer = old; });
  constant.initializer = elements;
  edit.set_facts(scope, constant, {type_of(elements)});
  edit.touch_readers(scope, constant);
  edit.touch_owner(scope);
}

Value& under_name(Transaction& edit, Scope& scope, Value& value, const std::string& name) {
  const bool is_own = &scope.home_of(value) == &scope;
  if (is_own && value.name() == name) return value;
  if (is_own && value.producer() != nullptr && scope.has_made_up_name(value) != 0 && !is_output(value)) {
    edit.rename(scope, value, name);
    return value;
  }
  return *add_node(edit, scope, {.op = "Identity", .inputs = {&value}, .outputs = {name}}).output();
}

Value& add_output(Transaction& edit, Scope& scope, Value& value, const std::string& name) {
  Value& output = as_output(edit, scope, value, name);
  if (is_output(output)) refuse_repeated_output(output);
  edit.add_output(scope, output);
  return output;
}

void set_outputs(Transaction& edit, Scope& scope, Values values) {
  for (Value*& value : values) value = &as_output(edit, scope, *value, {});
  SmallVector<uint8_t> is_listed(scope.graph.value_id_limit());
  for (const Value* value : values) {
    if (is_listed[value->id()]++ != 0) refuse_repeated_output(*value);
  }
  edit.set_outputs(scope, values);
}

void reorder_inputs(Transaction& edit, Scope& scope, const Values& inputs) {
  Values others = scope.graph.inputs();
  for (Value* input : inputs) {
    const auto* found = std::find(others.begin(), others.end(), input);
    if (found == others.end())
      fail(ErrorCode::InvalidGraph, "\"{}\" is not an input, or is named twice", input->name());
    others.erase(found - others.begin());
  }
  for (const Value* other : others) {
    if (other->initializer.is_none() && !other->name().empty())
      fail(ErrorCode::InvalidGraph, "input \"{}\" is missing from the new order", other->name());
  }
  edit.on_failure([&scope, old = scope.graph.inputs()] { scope.graph.reorder_inputs(old); });
  Values all = inputs;
  all.append(others);
  scope.graph.reorder_inputs(all);
  edit.touch_owner(scope);
}

void replace_uses(Transaction& edit, Scope& scope, Value& from, Value& to, std::span<Node* const> except) {
  scope.home_of(to);
  if (&from == &to) return;
  Value& read = edit.reach(scope, from);
  struct Reader {
    Node* node;
    size_t slot;
  };
  SmallVector<Reader> readers;
  for (const Use& use : read.uses()) {
    if (use.node != nullptr && std::find(except.begin(), except.end(), use.node) == except.end())
      readers.push_back({use.node, use.slot});
  }
  for (const auto [node, slot] : readers) edit.set_input(scope, *node, slot, to);
  if (!is_output(read)) return;

  // An input that is also an output keeps the name, which callers feed it by.
  const bool gives_name = &read == &from && (from.kind() != Value::Kind::Input || !from.initializer.is_none());
  const std::string name = gives_name ? from.name() : std::string();
  if (gives_name) {
    edit.rename(scope, from, edit.fresh_name(scope, name));
    scope.has_made_up_name(from) = 1;
  }
  Values outputs = scope.graph.outputs();
  std::replace(outputs.begin(), outputs.end(), &read,
               &under_name(edit, scope, to, gives_name ? name : edit.fresh_name(scope, from.name())));
  edit.set_outputs(scope, outputs);
}

}  // namespace tenrec
