#include "runtime/packing.h"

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

}  // namespace

void Packer::find_twins(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.definition->pack == nullptr) continue;
    const NodeKey key(node, &add_weight);
    size_t share = shares_by_key_.try_emplace(key.bytes, shares_.size()).first->second;
    if (share == shares_.size() || key.bytes.empty() || !have_equal_weights(node, *shares_[share].first)) {
      share = shares_.size();
      shares_.push_back({&node});
    }
    share_indices_.push_back(share);
  }
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) find_twins(*subgraph.graph);
  }
}

const Packer::Share& Packer::next_share() {
  Share& share = shares_[share_indices_[packed_count_++]];
  if (share.is_packed) return share;
  const Node& node = *share.first;
  PackContext context(node);
  try {
    node.definition->pack(context);
  } catch (Error& error) {
    node.origin.blame(error);
    throw;
  }
  share.is_packed = true;
  share.packed = std::move(context.result);
  for (size_t slot = 0; slot < node.input_count(); ++slot) {
    if (context.was_consumed(slot)) share.consumed.push_back(slot);
  }
  return share;
}

std::vector<Instruction> Packer::pack_nodes(Graph& graph) {
  std::vector<Instruction> instructions;
  std::vector<size_t> consumed_uses(graph.value_id_limit());
  for (const Node& node : graph.nodes()) {
    const Share* share = node.definition->pack != nullptr ? &next_share() : nullptr;
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      Value* input = node.input(slot);
      if (input == nullptr || !input->is_constant()) continue;
      if (share == nullptr || !share->consumed.contains(slot)) {
        load(*input);
      } else if (++consumed_uses[input->id()] == input->uses().size()) {
        input->initializer = Tensor::outline(input->element(), input->initializer.shape());
      }
    }
    instructions.push_back({.node = &node, .packed = share == nullptr ? nullptr : share->packed});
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
