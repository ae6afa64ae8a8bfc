#pragma once

#include <span>

#include "base/function.h"
#include "graph/graph.h"

namespace tenrec {

// Which of a graph's nodes and values some others depend on, by data or by control edges. It knows the graph as that
// was when it was made.
class Liveness {
 public:
  // At first nothing is needed. The values in `given` need no producer.
  explicit Liveness(const Graph& graph, std::span<Value* const> given = {});

  // These also mark all that lies behind. Absent values, and those of other graphs, are passed over.
  void need(std::span<Value* const> values);
  void need(const Node& node);

  bool is_needed(const Value& value) const { return (values_[value.id()] & kNeeded) != 0; }
  bool is_needed(const Node& node) const { return nodes_[node.id()] != 0; }

 private:
  enum Mark : uint8_t { kNeeded = 1 << 0, kGiven = 1 << 1 };

  void mark(std::span<Value* const> values);
  void mark(const Node& node);
  void spread();

  const Graph* graph_;
  SmallVector<uint8_t> values_;  // By id, as are the nodes.
  SmallVector<uint8_t> nodes_;
  SmallVector<const Node*> waiting_;
};

// The nodes that neither the graph's outputs need, nor any node that `stays`. The last comes first.
SmallVector<Node*> dead_nodes(const Graph& graph, FunctionRef<bool(const Node&)> stays);

}  // namespace tenrec
