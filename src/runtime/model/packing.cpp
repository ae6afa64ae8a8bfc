#include "runtime/model/packing.h"

#include <algorithm>

#include "base/error.h"
#include "cpu/backend.h"
#include "cpu/half_weights.h"
#include "graph/node_key.h"

namespace tenrec {
namespace {

constexpr size_t kSampledBytes = 128;

// A weight that is still in its file is known by its storage. One that was computed may have been so twice.
void add_weight(NodeKey& key, const Value& input) {
  const Tensor& weight = input.initializer;
  key.add(input.is_constant() ? weight.shape() : Ints{-1});
  if (!input.is_constant()) return;
  key.bytes += weight.is_deferred() ? 'd' : 'h';
  if (weight.is_deferred()) return key.add_address(weight.storage_id());
  key.add(weight.data() + (weight.bytes() - kSampledBytes) / 2, kSampledBytes);
}

// For nodes with one key.
bool have_equal_weights(const Node& a, const Node& b) {
  for (size_t slot = 0; slot < a.input_count(); ++slot) {
    if (a.input(slot) == nullptr || !a.input(slot)->is_constant()) continue;
    const Tensor& first = a.input(slot)->initializer;
    const Tensor& second = b.input(slot)->initializer;
    if (first.is_in_heap() && first.data() != second.data() && !identical(first, second)) return false;
  }
  return true;
}

}  // namespace

Packer::Packer(const Graph& graph, Program& program) {
  SmallVector<Instruction*> instructions;
  program.list_instructions(instructions);
  for (Instruction* instruction : instructions) add_task(*instruction);
  add_constant_outputs(graph);
  if (!tasks_.empty()) later_bytes_ -= tasks_[0].bytes;
}

void Packer::add_task(Instruction& instruction) {
  const Node& node = *instruction.node;
  Task task{&instruction, kPacksNothing, unread_bytes(node)};
  if (const std::optional<size_t> packed_bytes = backend_of(node).packed_bytes(node)) {
    const size_t known_shares = shares_.size();
    task.share = find_share(node);
    if (*packed_bytes > 0 && shares_.size() > known_shares) {
      largest_copy_ = std::max(largest_copy_, task.bytes);
      task.bytes = std::max<uint64_t>(task.bytes, *packed_bytes);
    }
  }
  tasks_.push_back(task);
  later_bytes_ += task.bytes;
  for (const Subgraph& subgraph : node.subgraphs) add_constant_outputs(*subgraph.graph);
}

void Packer::add_constant_outputs(const Graph& graph) {
  for (Value* output : graph.outputs()) {
    if (output->is_constant()) loaded_last_.push_back(output);
  }
}

size_t Packer::find_share(const Node& node) {
  const NodeKey key(node, &add_weight);
  const size_t share = shares_by_key_.try_emplace(key.bytes, shares_.size()).first->second;
  if (share < shares_.size() && !key.bytes.empty() && have_equal_weights(node, *shares_[share].first)) return share;
  shares_.push_back({&node});
  return shares_.size() - 1;
}

uint64_t Packer::unread_bytes(const Node& node) {
  uint64_t bytes = 0;
  for (size_t slot = 0; slot < node.input_count(); ++slot) {
    const Value* input = node.input(slot);
    if (input == nullptr || !input->is_constant() || !input->initializer.is_deferred() || input->backend != nullptr)
      continue;
    NodeKey key;
    const std::optional<FileMatrix> halves = find_halves(node, slot);
    key.add_address((halves ? halves->stored : input->initializer).storage_id());
    if (counted_weights_.try_emplace(key.bytes, 0).second) bytes += input->initializer.bytes() / (halves ? 2 : 1);
  }
  return bytes;
}

// Returns whether the share is complete.
bool Packer::pack_some(Share& share) {
  if (share.is_packed) return true;
  const Node& node = *share.first;
  try {
    if (!under_way_) {
      backend_of(node).pack(under_way_.emplace(node, shared_));
      if (under_way_->go_on) return false;
    } else if (under_way_->go_on()) {
      return false;
    }
  } catch (Error& error) {
    node.origin.blame(error);
    throw;
  }
  share.is_packed = true;
  share.packed = std::move(under_way_->result);
  for (size_t slot = 0; slot < node.input_count(); ++slot) {
    if (under_way_->was_consumed(slot)) share.consumed.push_back(slot);
  }
  under_way_.reset();
  return true;
}

void Packer::release_or_load_inputs(const Node& node, const Share* share) {
  if (node.link.previous == nullptr) consumed_uses_.assign(node.graph().value_id_limit(), 0);
  for (size_t slot = 0; slot < node.input_count(); ++slot) {
    Value* input = node.input(slot);
    if (input == nullptr || !input->is_constant()) continue;
    if (share != nullptr && share->consumed.contains(slot)) {
      if (++consumed_uses_[input->id()] == input->uses().size())
        input->initializer = Tensor::outline(input->element(), input->initializer.shape());
    } else if (input->backend != nullptr) {
      loaded_last_.push_back(input);
    } else {
      constants_.load(*input);
    }
  }
}

bool Packer::step() {
  if (done_ == tasks_.size() && !loaded_last_.empty()) {
    constants_.load(*loaded_last_.back());
    loaded_last_.pop_back();
  }
  for (bool has_worked = false; !has_worked && done_ < tasks_.size(); ++done_) {
    const Task& task = tasks_[done_];
    Share* const share = task.share == kPacksNothing ? nullptr : &shares_[task.share];
    if (share != nullptr && !pack_some(*share)) break;
    if (share != nullptr) task.instruction->packed = share->packed;
    release_or_load_inputs(*task.instruction->node, share);
    const uint64_t next_bytes = done_ + 1 < tasks_.size() ? tasks_[done_ + 1].bytes : 0;
    later_bytes_ -= next_bytes;
    has_worked = share != nullptr || next_bytes > 0;
  }
  return done_ < tasks_.size() || !loaded_last_.empty();
}

}  // namespace tenrec
