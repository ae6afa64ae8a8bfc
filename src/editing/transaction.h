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

  // For a change that the methods here don't make. Undoing goes in reverse order, and must not throw.
  void on_failure(Function<void()> undo) { undos_.push_back(std::move(undo)); }
  // For what can't be undone, such as freeing. It runs once all else has succeeded, and must not throw.
  void on_success(Function<void()> finish) { finishes_.push_back(std::move(finish)); }

  // An undefined value. An empty name asks for a fresh one that starts with `prefix`.
  Value& add_value(Scope& scope, const std::string& name, const std::string& prefix);
  // At the end, with undefined outputs. An empty name asks for a fresh one.
  Node& add_node(Scope& scope, std::string_view op, const std::string& name, const Values& inputs,
                 const Values& outputs);
  void rename(Scope& scope, Value& value, const std::string& name);
  void rename(Scope& scope, Node& node, const std::string& name);
  void reserve(Scope& scope, const std::string& name);
  std::string fresh_name(Scope& scope, const std::string& prefix);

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
  struct Touched {
    Scope* scope;
    Node* node;
  };

  explicit Transaction(Document& document) : document(document) {}

  void mark_changes(Scope& scope, const Node& node, uint8_t changes);
  void match_subgraph_inputs(Scope& scope, Node& node, bool follows_node);
  void forget_subgraph_shapes(Scope& scope, Node& node);
  void infer(Scope& scope, Node& node);
  std::optional<std::vector<Facts>> infer_adapting_attributes(Scope& scope, Node& node);

  std::vector<Function<void()>> undos_;
  std::vector<Function<void()>> finishes_;
  SmallVector<Touched> touched_;
  SmallVector<Touched> with_subgraphs_;  // Those that were inferred again.
  SmallVector<Scope*> inner_scopes_;     // Whose captures may have changed.
};

}  // namespace tenrec
