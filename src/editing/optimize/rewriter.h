#pragma once

#include <span>
#include <string>
#include <string_view>

#include "editing/optimize/optimization.h"
#include "editing/proofs.h"
#include "editing/transaction.h"

namespace tenrec {

// The changes that `optimize` makes to one graph. They keep the names of its outputs, and infer nothing. What they
// remove is only cut off from the rest until the transaction has succeeded.
class Rewriter {
 public:
  Rewriter(Transaction& edit, Scope& scope, Proofs& proofs, OptimizationReport& report);

  // After the last change.
  void free_on_success();

  bool is_gone(const Node& node) { return (marks(node.id()) & kGoneNode) != 0; }
  bool is_output(const Value& value) { return (marks(value) & kOutput) != 0; }
  // Whether it may take the name of one of the graph's outputs.
  bool can_be_output(const Value& value) { return value.producer() != nullptr && !is_output(value); }
  bool is_replaceable(const Node& node);

  // A value is *ordered* if it is computed after the target of a control edge, which would die with its last reader.
  void set_ordered(const Value& value) { marks(value) |= kOrdered; }
  // Whether the node is such a target, or reads an ordered value other than `except`.
  bool is_ordered(const Node& node, const Value* except = nullptr);

  // New nodes go right after this one, so that a sweep comes to them next.
  void insert_after(const Node& node) { next_ = node.link.next; }
  Node& add_node(std::string_view op, const std::string& prefix, const Values& inputs, const Values& outputs,
                 const Node& replaced);
  Value& add_constant(const Tensor& elements, const std::string& prefix);

  // Removes the node. A value that stands for an output of the graph takes its name, as all do with `renames`.
  void replace(Node& node, std::span<Value* const> values, Count count, bool renames = false);
  void remove(Node& node);
  // Frees a constant that nothing reads, and returns whether it did.
  bool free_if_unused(Value* value);

  Transaction& edit;
  Scope& scope;
  Graph& graph;
  Proofs& proofs;
  OptimizationReport& report;

 private:
  enum Mark : uint8_t {
    kOutput = 1 << 0,
    kOrdered = 1 << 1,
    kGoneValue = 1 << 2,
    kGoneNode = 1 << 3,  // The one with this id.
  };

  static void free_gone(Scope& scope, const SmallVector<uint8_t>& marks);

  uint8_t& marks(size_t id);
  uint8_t& marks(const Value& value) { return marks(value.id()); }
  void replace_uses(Value& from, Value& to);

  const size_t old_values_;     // How many there were at the start.
  Node* next_ = nullptr;        // New nodes go in front of it.
  SmallVector<uint8_t> marks_;  // By id.
};

}  // namespace tenrec
