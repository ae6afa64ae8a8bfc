#include "base/words.h"
#include "editing/optimize/rewrites.h"
#include "passes/dead_code.h"

namespace tenrec {
namespace {

const Node* plain_producer(const Node& node, std::string_view ops) {
  const Node* producer = node.input(0)->producer();
  const bool is_plain = producer != nullptr && producer->domain.empty() && !producer->has_control_edges();
  return is_plain && has_word(ops, producer->op) && producer->input(0) != nullptr ? producer : nullptr;
}

bool merge_transposes(Node& node) {
  const Node* inner = node.is("Transpose") ? plain_producer(node, "Transpose") : nullptr;
  if (inner == nullptr) return false;
  const Ints& first = inner->attributes.ints("perm");
  Ints both = node.attributes.ints("perm");
  if (both.empty() || both.size() != first.size()) return false;
  for (int64_t& axis : both) {
    if (axis < 0 || axis >= std::ssize(first)) return false;
    axis = first[axis];
  }
  node.attributes.set({"perm", both});
  node.set_input(0, inner->input(0));
  return true;
}

bool merge_reshapes(const Proofs& proofs, Node& node) {
  const Node* inner = node.is("Reshape") ? plain_producer(node, "Reshape Flatten Squeeze Unsqueeze") : nullptr;
  const Tensor& shape = proofs.elements(node.input(1));
  // A zero copies a dimension of what lies between the two.
  if (inner == nullptr || shape.type() != ElementType::Int64 || shape.loaded().to_ints().contains(0)) return false;
  node.set_input(0, inner->input(0));
  return true;
}

}  // namespace

void merge_moves(Rewriter& rewriter, Node& node) {
  Node* inner =
      has_word("Transpose Reshape", node.op) && node.input(0) != nullptr ? node.input(0)->producer() : nullptr;
  if (inner == nullptr || rewriter.is_ordered(*inner, inner->input(0))) return;
  rewriter.edit.remember(node);
  const bool transposed = merge_transposes(node);
  if (!transposed && !merge_reshapes(rewriter.proofs, node)) return;
  ++rewriter.report[transposed ? kMergedTransposes : kMergedReshapes];
  if (is_dead(*inner)) rewriter.remove(*inner);
}

}  // namespace tenrec
