#include "base/words.h"
#include "editing/optimize/rewrites.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

// The input that the node's first output always equals, or null.
Value* unchanged_input(const Proofs& proofs, const Node& node) {
  const ValueType& result = proofs.type(*node.output());
  const auto keeps_shape = [&](size_t slot) {
    return result.dims && proofs.type(*node.input(slot)).dims == result.dims;
  };
  const auto is = [&](std::string_view ops) { return has_word(ops, node.op); };
  const auto is_absent_or = [&](size_t slot, double number) {
    return node.input(slot) == nullptr || proofs.is_all(node.input(slot), number);
  };
  Value* x = node.input(0);
  if (is("Add Sub Mul Div Pow")) {
    for (size_t slot = 0; slot < (is("Add Mul") ? 2 : 1); ++slot) {
      const Value* other = node.input(1 - slot);
      if (proofs.is_all(other, is("Add Sub") ? 0 : 1) && (proofs.elements(other).rank() == 0 || keeps_shape(slot)))
        return node.input(slot);
    }
    return nullptr;
  }
  if (is("Identity")) return x;
  if (is("Dropout")) return is_absent_or(2, 0) ? x : nullptr;
  if (is("Cast CastLike")) return proofs.type(*x).element == result.element ? x : nullptr;
  if (is("Concat Sum Mean Max Min")) return node.input_count() == 1 ? x : nullptr;
  if (is("Transpose")) return node.attributes.has("perm") && is_identity(node.attributes.ints("perm")) ? x : nullptr;
  if (is("Pad")) return proofs.is_all(node.input(1), 0) ? x : nullptr;
  if (is("Reshape Flatten Squeeze Expand Tile") || (is("Slice") && is_absent_or(4, 1)))
    return keeps_shape(0) ? x : nullptr;
  return nullptr;
}

}  // namespace

bool drop_no_op(Rewriter& rewriter, Node& node) {
  if (node.input(0) == nullptr) return false;
  for (const Value* other : node.outputs().slice(1)) {
    if (other != nullptr && !other->uses().empty()) return false;
  }
  Value* same = unchanged_input(rewriter.proofs, node);
  if (same == nullptr || rewriter.is_ordered(node, same)) return false;
  if (node.is("Identity") && rewriter.is_output(*node.output()) && !rewriter.can_be_output(*same)) return false;
  rewriter.replace(node, {&same, 1}, kNoOps);
  return true;
}

}  // namespace tenrec
