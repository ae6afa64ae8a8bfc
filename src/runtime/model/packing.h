#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "runtime/plan/instruction.h"

namespace tenrec {

// Packs the weights of a graph and its subgraphs. Nodes that would pack the same weights in the same way, as those in
// the two branches of a merged decoder do, share the result.
class Packer {
 public:
  explicit Packer(Graph& graph);

  // Reads one node's weights from the file, packs them and frees them, or does a part of that. False if that was the
  // last.
  bool step();
  // About what the heap must hold besides, once the next step is done.
  uint64_t later_bytes() const { return later_bytes_ + std::min(later_bytes_, largest_copy_); }
  // One for each node of the graph or of a subgraph, after the last step.
  std::vector<Instruction> take_instructions(const Graph& graph);

 private:
  // What a group of twins packs.
  struct Share {
    const Node* first;
    bool is_packed = false;
    std::shared_ptr<const Packed> packed{};
    SmallVector<size_t> consumed{};
  };

  struct Task {
    const Node* node;
    size_t share;    // If the node packs.
    uint64_t bytes;  // What it adds to the heap.
  };

  void add_tasks(Graph& graph);
  size_t find_share(const Node& node);
  uint64_t unread_bytes(const Node& node);
  bool pack_some(Share& share);
  // Each subgraph that captures a constant has a value of its own for it, and they get one copy of its elements.
  void load(Value& constant);

  std::vector<Share> shares_;
  std::unordered_map<std::string, size_t> shares_by_key_;
  std::vector<Task> tasks_;  // A graph's nodes, and then those of its subgraphs.
  size_t done_ = 0;
  std::optional<PackContext> under_way_;
  uint64_t later_bytes_ = 0;
  uint64_t largest_copy_ = 0;          // Of the weights that are in the heap beside their packed form for a moment.
  std::vector<size_t> consumed_uses_;  // By value, in the graph of the last task.
  // By `address_key`: the first task of each graph, and the storage of each weight that was counted.
  std::unordered_map<std::string, size_t> places_;
  std::vector<Tensor> loaded_;
  std::unordered_map<std::string, size_t> loaded_indices_;
};

}  // namespace tenrec
