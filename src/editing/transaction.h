#pragma once

#include <string>
#include <vector>

#include "editing/document.h"
#include "editing/inference.h"

namespace tenrec {

// Changes that all happen or none. Each method keeps the nodes in order and the names unique, or throws
// `invalid-graph`. Values may be those of outer graphs wherever they are only read.
class Transaction {
 public:
  // Makes the changes, infers the types that they affect, and takes everything back if any of that throws.
  static void run(Document& document, FunctionRef<void(Transaction&)> changes);

  // For a change that the methods here don't make. Undoing goes in reverse order, and may take only memory that was
  // set aside. This throws once memory is short, so an `undo` that comes before its change must do no harm without it.
  void on_failure(Function<void()> undo);
  // For what can't be undone, such as freeing. It runs once all else has succeeded, under the same rule.
  void on_success(Function<void()> finish) { finishes_.push_back(std::move(finish)); }
  // Throws unless there is memory to make one more small change and to undo all. `bytes` is what a large one adds.
  void set_aside(size_t bytes = 0);

  // An undefined value. An empty name asks for a fresh one that starts with `prefix`.
  Value& add_value(Scope& scope, const std::string& name, const std::string& prefix);
  // At the end, with undefined outputs. An empty name asks for a fresh one.
  Node& add_node(Scope& scope, std::string_view op, const std::string& name, const Values& inputs,
                 const Values& outputs);
  void rename(Scope& scope, Value& value, const std::string& name);
  void rename(Scope& scope, Node& node, const std::string& name);
  void reserve(Scope& scope, const std::string& name);
  std::string fresh_name(Scope& scope, const std::string& prefix) { return fresh_name(scope.graph.names, prefix); }
  std::string fresh_name(NameSupply& names, const std::string& prefix);

  // These check and infer nothing, for rewrites that see to that themselves.
  void set_name(Scope& scope, Value& value, const std::string& name);
  void relink(Node& node, size_t slot, Value* value);
  // Has a failure restore the node's operator, attributes and inputs. Its captures must keep their number.
  void remember(Node& node);
  // The same for the value's type, and what the file says of it.
  void remember(Value& value);

  // Sets a node's inputs, other than its captures.
  void set_inputs(Scope& scope, Node& node, const Values& inputs);
  // Makes input `slot` of the node read another value. It may be a capture.
  void set_input(Scope& scope, Node& node, size_t slot, Value& value);
  void set_outputs(Scope& scope, const Values& outputs);
  // Of the scope's own graph.
  void add_output(Scope& scope, Value& value);
  // The value, as the scope's nodes can read it.
  Value& reach(Scope& scope, Value& value);
  void order(Scope& scope, Node& first, Node& second);

  // These keep the types up to date, and are in transaction_types.cpp.
  void set_facts(Scope& scope, Value& value, const Facts& facts);
  // Has the node inferred again. If it is `edited` itself, it must be sound even if it wasn't before.
  void touch(Scope& scope, Node& node, bool edited = true);
  void touch_readers(Scope& scope, const Value& value);
  // Has the node whose subgraph this is inferred again.
  void touch_owner(Scope& scope);
  // Infers what has been touched so far.
  void settle();

  Document& document;

 private:
  using Touched = Document::Place;

  explicit Transaction(Document& document) : document(document) {}

  void release_on_failure(NameSupply& names, const std::string& name, const std::string& prefix);
  void mark_changes(Scope& scope, const Node& node, uint8_t changes);
  void mark_changes(Scope& scope, const Node& node, const ValueType& type, const Value* old_input);
  void match_subgraph_inputs(Scope& scope, Node& node, bool follows_node);
  void forget_subgraph_shapes(Scope& scope, Node& node);
  void infer(Scope& scope, Node& node);
  std::optional<std::vector<Facts>> infer_adapting_attributes(Scope& scope, Node& node);

  std::vector<Function<void()>> undos_;
  std::vector<Function<void()>> finishes_;
  SmallVector<Touched> touched_;
  SmallVector<Scope*> inner_scopes_;  // Whose captures may have changed.
  size_t largest_change_ = 0;         // In bytes.
};

}  // namespace tenrec
