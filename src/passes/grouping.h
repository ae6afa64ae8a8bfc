#pragma once

#include "graph/graph.h"

namespace tenrec {

// Gathers the nodes of each device into as few groups as it can: no two groups of one device could be merged without
// making a cycle. It takes one pass over the nodes for each device.
class Grouping {
 public:
  // Whether a node's results are at hand everywhere, so that its readers needn't follow it.
  using IsAtHand = bool (*)(const Node*);

  // `nodes` can run in that order. `devices` has a number for each, by id; where devices compete, the lower wins.
  Grouping(const Graph& graph, const SmallVector<Node*>& nodes, const Ints& devices, IsAtHand is_at_hand);

  bool are_together(const Node& a, const Node& b) const { return groups_[a.id()] == groups_[b.id()]; }

  // An order in which the nodes can run, with those of each group side by side.
  SmallVector<Node*> order;

 private:
  Ints find_stages(int64_t device) const;
  void merge(int64_t device);

  const Ints& devices_;
  IsAtHand is_at_hand_;
  Ints groups_;  // By node id.
  int64_t group_count_ = 0;
};

}  // namespace tenrec
