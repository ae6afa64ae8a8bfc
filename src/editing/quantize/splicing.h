#pragma once

#include <string>
#include <string_view>

#include "editing/transaction.h"

// Changes that give a value the same type by other nodes. They infer nothing but the new nodes, so the rest of the
// model keeps the types that its file declares.
namespace tenrec {

struct Operation {
  std::string_view op;
  Values inputs;  // May be of outer graphs.
  Attributes attributes{};
  std::string_view domain{};
};

// Adds nodes at one place of a graph.
class Splice {
 public:
  // In front of `before`, or at the end. The names of new values start with `stem`.
  Splice(Transaction& edit, Scope& scope, Node* before, std::string stem)
      : edit_(edit), scope_(scope), before_(before), stem_(std::move(stem)) {}
  // Where all that read the value can read the new ones.
  static Splice after(Transaction& edit, Scope& scope, Value& value);

  // It goes into the main graph, which all others can read, and whose initializers alone can be external data.
  Value* weights(const Tensor& elements, std::string_view suffix) {
    return add_constant(edit_.document.main(), elements, suffix);
  }
  // These go into the splice's own graph, the only one where ONNX Runtime's rewrites all find them.
  Value* constant(const Tensor& elements, std::string_view suffix) { return add_constant(scope_, elements, suffix); }
  Value* number(float value, std::string_view suffix) {
    return constant(Tensor::of_floats({&value, 1}).reshaped({}), suffix);
  }
  Value* list(const Ints& numbers, std::string_view suffix) { return constant(Tensor::of_ints(numbers), suffix); }
  Value* add(const Operation& operation, std::string_view suffix) { return add_all(operation, {suffix})[0]; }
  // With an output for each suffix.
  Values add_all(const Operation& operation, std::initializer_list<std::string_view> suffixes);
  // The node keeps its name, its output and its control edges.
  void change(Node& node, const Operation& operation);

 private:
  Value* add_constant(Scope& home, const Tensor& elements, std::string_view suffix);
  Values reached(Values inputs);

  Transaction& edit_;
  Scope& scope_;
  Node* before_;
  std::string stem_;
};

// Removes a constant or the node of a value if nothing reads it, and likewise what that node read, in outer graphs too.
// No node may be added to the model afterwards, until the transaction is over.
void remove_if_unread(Transaction& edit, Scope& scope, Value& value);

}  // namespace tenrec
