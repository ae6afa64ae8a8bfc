#pragma once

#include <span>
#include <string_view>

#include "editing/proofs.h"
#include "editing/transaction.h"

namespace tenrec {

// A graph whose nodes are being raised to the opset `target`.
struct Conversion {
  Transaction& edit;
  Graph& graph;
  Scope* scope;  // Null in a function, whose values have no types.
  Proofs proofs;
  int64_t target;
};

// One node on its way. A step changes it in place, and may put others in front of it, so its outputs stay what they
// were.
class Upgrade {
 public:
  Upgrade(Conversion& conversion, Node& node) : conversion(conversion), node(node), attributes(node.attributes) {}

  void run();

  Value& input(size_t slot) const;
  const ValueType& proven(size_t slot) const { return conversion.proofs.type(input(slot)); }
  // A node of the opset that the step leads to. It is raised in turn.
  Value* emit(std::string_view op, std::initializer_list<Value*> inputs,
              std::initializer_list<Attribute> new_attributes = {});
  Value* constant(const Tensor& elements);
  // An int64 of rank 1 and one element.
  Value* index(int64_t value) { return constant(Tensor::of_ints({&value, 1})); }
  void set(std::string_view name, int64_t value) { attributes.set({name, value}); }
  void set(std::string_view name, std::string_view value) { attributes.set({name, value}); }
  void set_inputs(std::initializer_list<Value*> inputs) { node.set_inputs(inputs); }
  // Of rank 0, and of the first input's type.
  Value* scalar(double value);
  void set_default(const Attribute& attribute);
  [[noreturn]] void refuse(std::string_view reason) const;

  Conversion& conversion;
  Node& node;
  Attributes& attributes;
  std::string_view names;  // The step's.

 private:
  void take_steps();
  std::string fresh_name(std::string_view suffix);
};

// What makes a node of the opset before `version` mean the same in `version`. Words are separated by spaces.
struct OpsetStep {
  std::string_view ops;
  int16_t version;
  void (*rewrite)(Upgrade&);  // Null refuses.
  std::string_view names{};   // Of attributes.
};

// In order of version.
std::span<const OpsetStep> opset_steps();

}  // namespace tenrec
