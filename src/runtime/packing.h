#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "runtime/instruction.h"

namespace tenrec {

// Packs the weights of a graph and its subgraphs. Nodes that would pack the same weights in the same way, as those in
// the two branches of a merged decoder do, share the result.
class Packer {
 public:
  explicit Packer(const Graph& graph) { find_twins(graph); }

  // An instruction for each node. Weights are read from the file, packed and freed one node at a time. It must
  // be called for the graph and then, depth first and in order, for its subgraphs.
  std::vector<Instruction> pack_nodes(Graph& graph);

 private:
  // What a group of twins packs.
  struct Share {
    const Node* first;
    bool is_packed = false;
    std::shared_ptr<const Packed> packed{};
    SmallVector<size_t> consumed{};
  };

  void find_twins(const Graph& graph);
  const Share& next_share();
  // Each subgraph that captures a constant has a value of its own for it, and they get one copy of its elements.
  void load(Value& constant);

  std::vector<Share> shares_;
  std::unordered_map<std::string, size_t> shares_by_key_;
  SmallVector<size_t> share_indices_;  // For each node that packs, in order.
  size_t packed_count_ = 0;
  std::vector<Tensor> loaded_;
  std::unordered_map<std::string, size_t> loaded_indices_;
};

}  // namespace tenrec
