#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/model/constant_loader.h"
#include "runtime/plan/program.h"

namespace tenrec {

// Has each instruction's back end pack its weights, and loads the other constants. Nodes that would pack the same
// weights in the same way, as those in the two branches of a merged decoder do, share the result.
class Packer {
 public:
  Packer(const Graph& graph, Program& program);

  // Reads one node's weights from the file, packs them and frees them, or does a part of that. False if that was the
  // last.
  bool step();
  // About what the heap must hold besides, once the next step is done.
  uint64_t later_bytes() const { return later_bytes_ + std::min(later_bytes_, largest_copy_); }

 private:
  static constexpr size_t kPacksNothing = SIZE_MAX;

  // What some equal nodes pack.
  struct Share {
    const Node* first;
    bool is_packed = false;
    std::shared_ptr<const Packed> packed{};
    SmallVector<size_t> consumed{};
  };

  struct Task {
    Instruction* instruction;
    size_t share;
    uint64_t bytes;  // What it adds to the heap.
  };

  void add_task(Instruction& instruction);
  void add_constant_outputs(const Graph& graph);
  size_t find_share(const Node& node);
  uint64_t unread_bytes(const Node& node);
  bool pack_some(Share& share);
  void release_or_load_inputs(const Node& node, const Share* share);

  std::vector<Share> shares_;
  std::unordered_map<std::string, size_t> shares_by_key_;
  SmallVector<Task> tasks_;
  size_t done_ = 0;
  SharedPackings shared_;
  std::optional<PackContext> under_way_;
  uint64_t later_bytes_ = 0;
  uint64_t largest_copy_ = 0;          // Of the weights that are in the heap beside their packed form for a moment.
  std::vector<size_t> consumed_uses_;  // By value, in the graph of the last task.
  std::unordered_map<std::string, size_t> counted_weights_;  // By storage.
  // A back end's constants stay readable until all its nodes are packed.
  Values loaded_last_;
  ConstantLoader constants_;
};

}  // namespace tenrec
