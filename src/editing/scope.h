#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/function.h"
#include "editing/node_order.h"

namespace tenrec {

// A graph that is being edited, and its place among the others of its model: it is the main graph, a node's subgraph,
// or a draft of one. An inner graph reads an outer value through a *stand-in*, a nameless input that users never see.
class Scope {
 public:
  Scope(size_t id, Graph& graph, Scope* parent, Node* owner);
  // A draft.
  Scope(size_t id, std::unique_ptr<Graph> draft, Scope& parent);

  // Whether its node has been removed, or has another subgraph now. Nothing else may be asked of it then.
  bool is_gone() const { return is_gone_ || (parent != nullptr && parent->is_gone()); }
  // The scope of a subgraph of one of its nodes, which is null until it is assigned.
  Scope*& child_for(const Graph& subgraph) { return children_[&subgraph]; }
  // For subgraphs that are about to be freed.
  void forget(const Graph& subgraph);
  void forget_subgraphs(const Node& node);

  // Not the stand-ins.
  Values own_inputs() const { return Values(graph.inputs().slice(0, graph.inputs().size() - capture_count())); }
  size_t capture_count() const { return owner != nullptr ? owner->capture_count : draft_captures_.size(); }
  // What a stand-in stands for, however many graphs out that is. Any other value is itself.
  Value& original(Value& value) const;
  // This scope or the outer one that has the value. Throws `invalid-graph` if there is none, or it was removed.
  Scope& home_of(const Value& value);
  // The value itself if it is this graph's, and else a stand-in. `on_capture` hears of each node that gains an input.
  Value& reach(Value& value, FunctionRef<void(Scope&, Node&, Value&)> on_capture);
  // Drops the stand-ins that nothing reads any more, here and further out.
  void drop_unused_captures();

  // The elements of a constant, or of a small value that follows from constants and shapes. Otherwise none.
  const Tensor& known_elements(const Value& value);
  Tensor& folded(const Value& value);
  // Whether the node's types couldn't be inferred, so that an edit elsewhere isn't to blame if they still can't.
  uint8_t& is_unchecked(const Node& node);
  // Flags for how its inputs' types have changed since the node was last inferred.
  uint8_t& input_changes(const Node& node);
  // Whether the host computes the node, so that no importer of that name may say what its types are.
  uint8_t& is_left_to_host(const Node& node);
  uint8_t& has_made_up_name(const Value& value);

  const size_t id;
  Graph& graph;
  Scope* const parent;
  Node* const owner;  // Null for the main graph and for a draft.
  NodeOrder order;

 private:
  std::unordered_map<const Graph*, Scope*> children_;
  std::unique_ptr<Graph> draft_;
  Values draft_captures_;
  std::vector<Tensor> folded_;
  SmallVector<uint8_t> unchecked_;
  SmallVector<uint8_t> input_changes_;
  SmallVector<uint8_t> left_to_host_;
  SmallVector<uint8_t> made_up_;
  bool is_gone_ = false;
};

bool is_output(const Value& value);

}  // namespace tenrec
