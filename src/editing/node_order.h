#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace tenrec {

// Numbers a graph's nodes along their order, so that any two compare at once.
class NodeOrder {
 public:
  explicit NodeOrder(Graph& graph) : graph_(graph) { renumber(); }

  bool precedes(const Node& a, const Node& b) const { return numbers_[a.id()] < numbers_[b.id()]; }
  void sort(SmallVector<Node*>& nodes) const;
  // For a node that was just added or moved.
  void number(const Node& node);
  void move(Node& node, Node* before);
  // The nodes that must move in front of `second` for `first` to precede it, in order. Throws `invalid-graph` if
  // `first` depends on `second`. It visits only nodes that lie between the two.
  SmallVector<Node*> blocking(Node& first, const Node& second) const;

 private:
  struct Earlier {
    const NodeOrder& order;
    bool operator()(const Node* a, const Node* b) const { return order.precedes(*a, *b); }
  };

  void renumber();

  Graph& graph_;
  Ints numbers_;  // By id.
};

}  // namespace tenrec
