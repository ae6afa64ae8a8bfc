#include <algorithm>
#include <cmath>
#include <optional>

#include "base/words.h"
#include "builder/builder.h"
#include "editing/optimize/rewrites.h"

namespace tenrec {
namespace {

using enum ElementType;

// New weights and a new bias with which a Conv or Gemm gives what a node makes of its output. None for what stays.
struct Absorption {
  Tensor weights;
  Tensor bias;
};

// A float32 constant as a vector, if it varies along no other axis than the channels of a tensor of that rank.
Value* along_channels(Builder& builder, const Tensor& elements, size_t rank, int64_t channels) {
  const Ints& shape = elements.shape();
  if (elements.type() != Float32 || shape.size() > rank) return nullptr;
  const bool fits = shape.size() + 1 >= rank && shape[shape.size() + 1 - rank] == channels &&
                    static_cast<int64_t>(elements.count()) == channels;
  return fits || elements.count() == 1 ? builder.reshape(builder.constant(elements), {-1}).value : nullptr;
}

bool is_finite(Value& constant) {
  if (!constant.is_constant()) return false;
  const std::span<float> elements = constant.data().span<float>();
  return std::all_of(elements.begin(), elements.end(), [](float each) { return std::isfinite(each); });
}

std::optional<Absorption> absorb(const Proofs& proofs, const Node& product, const Node& node) {
  const bool is_gemm = product.is("Gemm");
  const Tensor& weights = proofs.elements(product.input(1));
  const Tensor& bias = proofs.elements(product.input(2));
  // Before opset 7, operands were aligned by attributes.
  if (weights.type() != Float32 || weights.rank() < 2 || node.version < 7 || product.attributes.real("beta", 1) != 1 ||
      (product.input(2) != nullptr && bias.type() != Float32))
    return std::nullopt;
  const size_t axis = is_gemm && !product.attributes.flag("transB") ? 1 : 0;
  const int64_t channels = weights.shape()[axis];

  Graph scratch;
  Builder builder(scratch);
  const auto operand = [&](size_t slot, size_t rank) {
    return builder.expr(along_channels(builder, proofs.elements(node.input(slot)), rank, channels));
  };
  Expr factor;
  Expr shift;
  if (node.is("BatchNormalization")) {
    const Expr scale = operand(1, 2);
    const Expr offset = operand(2, 2);
    const Expr mean = operand(3, 2);
    const Expr variance = operand(4, 2);
    if (node.attributes.flag("training_mode") || node.outputs().size() > 1 || scale.value == nullptr ||
        offset.value == nullptr || mean.value == nullptr || variance.value == nullptr)
      return std::nullopt;
    factor = scale / builder.emit("Sqrt", {variance + node.attributes.real("epsilon", 1e-5F)});
    shift = offset - mean * factor;
  } else {
    (node.is("Mul") ? factor : shift) = operand(node.input(0) == product.output() ? 1 : 0, weights.rank());
  }
  if (factor.value == nullptr ? shift.value == nullptr : !is_finite(*factor)) return std::nullopt;

  Absorption result;
  Expr sum = builder.constant(bias.is_none() ? Tensor::zeros(Float32, {channels}) : bias);
  if (factor.value != nullptr) {
    Ints shape(weights.rank(), 1);
    shape[axis] = -1;
    const Expr scaled = builder.constant(weights) * builder.reshape(factor, shape);
    if (!is_finite(*scaled)) return std::nullopt;
    result.weights = scaled->initializer;
    sum = sum * factor;
  }
  if (shift.value != nullptr) sum = sum + shift;
  if (!sum->is_constant()) return std::nullopt;
  if (shift.value != nullptr || !bias.is_none()) result.bias = sum->initializer;
  return result;
}

bool fold_into_producer(Rewriter& rewriter, Node& node, size_t slot) {
  Proofs& proofs = rewriter.proofs;
  if (!has_word(slot == 0 ? "Add Mul BatchNormalization" : "Add Mul", node.op)) return false;
  Node* product = node.input(slot)->producer();
  if (product == nullptr || !has_word("Conv Gemm", product->op) || !rewriter.is_replaceable(*product) ||
      product->outputs().size() != 1 || node.input(slot)->uses().size() != 1 || !proofs.infer(*product).is_imported)
    return false;
  const Value& weights = *product->input(1);
  const bool makes_copy = !node.is("Add") && (!proofs.is_fixed(weights) || weights.uses().size() != 1);
  if (makes_copy && proofs.elements(&weights).bytes() > kLargestGrowth) return false;
  const std::optional<Absorption> absorption = absorb(proofs, *product, node);
  if (!absorption) return false;
  rewriter.edit.remember(*product);
  for (const size_t weight_slot : {1, 2}) {
    const Tensor& elements = weight_slot == 1 ? absorption->weights : absorption->bias;
    if (elements.is_none()) continue;
    Value* old = product->input(weight_slot);
    product->set_input(weight_slot,
                       &rewriter.add_constant(elements, product->name() + (weight_slot == 1 ? "_weights" : "_bias")));
    rewriter.free_if_unused(old);
  }
  rewriter.replace(node, product->outputs(), kFoldedIntoWeights, true);
  return true;
}

}  // namespace

bool fold_into_weights(Rewriter& rewriter, Node& node) {
  if (node.input(0) == nullptr || node.outputs().size() != 1) return false;
  return fold_into_producer(rewriter, node, 0) || fold_into_producer(rewriter, node, 1);
}

}  // namespace tenrec
