#include "runtime/model/packing.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "graph/node_key.h"

namespace tenrec {
namespace {

constexpr size_t kSampledBytes = 128;

// A weight that is still in its file is known by its storage. One that was computed may have been so twice.
void add_weight(NodeKey& key, const Value& input) {
  const Tensor& weight = input.initializer;
  key.add(input.is_constant() ? weight.shape() : Ints{-1});
  if (!input.is_constant()) return;
  if (weight.data() == nullptr) return key.add_address(weight.storage_id());
  key.add(weight.data() + (weight.bytes() - kSampledBytes) / 2, kSampledBytes);
}

// For nodes with one key.
bool have_equal_weights(const Node& a, const Node& b) {
  for (size_t slot = 0; slot < a.input_count(); ++slot) {
    if (a.input(slot) == nullptr || !a.input(slot)->is_constant()) continue;
    const Tensor& first = a.input(slot)->initializer;
    const Tensor& second = b.input(slot)->initializer;
    if (first.data() != second.data() &&
        (first.data() == nullptr || second.data() == nullptr || !identical(first, second)))
      return false;
  }
  return true;
}

std::string address_key(const void* address) { return text("{}", reinterpret_cast<uintptr_t>(address)); }

}  // namespace

Packer::Packer(Graph& graph) {
  add_tasks(graph);
  if (!tasks_.empty()) later_bytes_ -= tasks_[0].bytes;
}

void Packer::add_tasks(Graph& graph) {
  places_[address_key(&graph)] = tasks_.size();
  for (const Node& node : graph.nodes()) {
    const size_t known_shares = shares_.size();
    Task task{&node, node.definition->pack != nullptr ? find_share(node) : 0, unread_bytes(node)};
    if (node.definition->packed_bytes != nullptr && shares_.size() > known_shares) {
      largest_copy_ = std::max(largest_copy_, task.bytes);
      try {
        task.bytes = std::max<uint64_t>(task.bytes, node.definition->packed_bytes(node));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): packing will say so, with the node's name.
      }
    }
    tasks_.push_back(task);
    later_bytes_ += task.bytes;
  }
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) add_tasks(*subgraph.graph);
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
  for (const Value* input : node.inputs()) {
    if (input == nullptr || !input->is_constant() || input->initializer.data() != nullptr) continue;
    if (places_.try_emplace(address_key(input->initializer.storage_id()), 0).second)
      bytes += input->initializer.bytes();
  }
  return bytes;
}

// Returns whether the share is complete.
bool Packer::pack_some(Share& share) {
  if (share.is_packed) return true;
  const Node& node = *share.first;
  try {
    if (!under_way_) {
      node.definition->pack(under_way_.emplace(node));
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

bool Packer::step() {
  for (bool has_worked = false; !has_worked && done_ < tasks_.size(); ++done_) {
    const Task& task = tasks_[done_];
    const Node& node = *task.node;
    Share* const share = node.definition->pack != nullptr ? &shares_[task.share] : nullptr;
    if (share != nullptr && !pack_some(*share)) break;
    if (node.link.previous == nullptr) consumed_uses_.assign(node.graph().value_id_limit(), 0);
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      Value* input = node.input(slot);
      if (input == nullptr || !input->is_constant()) continue;
      if (share == nullptr || !share->consumed.contains(slot)) {
        load(*input);
      } else if (++consumed_uses_[input->id()] == input->uses().size()) {
        input->initializer = Tensor::outline(input->element(), input->initializer.shape());
      }
    }
    const uint64_t next_bytes = done_ + 1 < tasks_.size() ? tasks_[done_ + 1].bytes : 0;
    later_bytes_ -= next_bytes;
    has_worked = share != nullptr || next_bytes > 0;
  }
  return done_ < tasks_.size();
}

std::vector<Instruction> Packer::take_instructions(const Graph& graph) {
  std::vector<Instruction> instructions;
  size_t task = places_[address_key(&graph)];
  for (const Node& node : graph.nodes()) {
    const size_t share = tasks_[task++].share;
    instructions.push_back(
        {.node = &node, .packed = node.definition->pack != nullptr ? shares_[share].packed : nullptr});
  }
  for (Value* output : graph.outputs()) {
    if (output->is_constant()) load(*output);
  }
  return instructions;
}

void Packer::load(Value& constant) {
  if (constant.initializer.data() != nullptr) return;
  const Tensor deferred = constant.initializer;
  // A table of 4-bit integers may also be wanted as the bytes that the file has.
  const std::string key = text("{} {}", reinterpret_cast<uintptr_t>(deferred.storage_id()), deferred.type());
  const auto [found, is_first] = loaded_indices_.try_emplace(key, loaded_.size());
  // The deferred tensor is kept too, so that its storage's address isn't used again.
  if (is_first) loaded_.insert(loaded_.end(), {deferred.loaded(), deferred});
  constant.initializer = loaded_[found->second].reshaped(deferred.shape());
}

}  // namespace tenrec
