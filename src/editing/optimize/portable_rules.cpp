#include "editing/optimize/portable_rules.h"

#include <algorithm>
#include <cmath>

#include "base/words.h"
#include "builder/builder.h"
#include "kernels/elementwise/convert.h"

namespace tenrec {
namespace {

using enum ElementType;

const Node* plain_producer(const Node& node, std::string_view ops) {
  const Node* producer = node.input(0)->producer();
  const bool is_plain = producer != nullptr && producer->domain.empty() && !producer->has_control_edges();
  return is_plain && has_word(ops, producer->op) && producer->input(0) != nullptr ? producer : nullptr;
}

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

}  // namespace

bool is_all(const Proofs& proofs, const Value* value, double number) {
  Tensor elements = proofs.elements(value);
  if (elements.is_none() || elements.type() == String || elements.bytes() > kLargestFollowed) return false;
  elements = elements.loaded();
  const Tensor wide = Tensor::uninitialized(Float64, elements.shape());
  kernels::convert(elements.type(), elements.data(), Float64, wide.data(), wide.count());
  return std::all_of(wide.as<double>(), wide.as<double>() + wide.count(), [=](double each) { return each == number; });
}

Value* unchanged_input(const Proofs& proofs, const Node& node) {
  const ValueType& result = proofs.type(*node.output());
  const auto keeps_shape = [&](size_t slot) {
    return result.dims && proofs.type(*node.input(slot)).dims == result.dims;
  };
  const auto is = [&](std::string_view ops) { return has_word(ops, node.op); };
  const auto is_absent_or = [&](size_t slot, double number) {
    return node.input(slot) == nullptr || is_all(proofs, node.input(slot), number);
  };
  Value* x = node.input(0);
  if (is("Add Sub Mul Div Pow")) {
    for (size_t slot = 0; slot < (is("Add Mul") ? 2 : 1); ++slot) {
      const Value* other = node.input(1 - slot);
      if (is_all(proofs, other, is("Add Sub") ? 0 : 1) && (proofs.elements(other).rank() == 0 || keeps_shape(slot)))
        return node.input(slot);
    }
    return nullptr;
  }
  if (is("Identity")) return x;
  if (is("Dropout")) return is_absent_or(2, 0) ? x : nullptr;
  if (is("Cast CastLike")) return proofs.type(*x).element == result.element ? x : nullptr;
  if (is("Concat Sum Mean Max Min")) return node.input_count() == 1 ? x : nullptr;
  if (is("Transpose")) return node.attributes.has("perm") && is_identity(node.attributes.ints("perm")) ? x : nullptr;
  if (is("Pad")) return is_all(proofs, node.input(1), 0) ? x : nullptr;
  if (is("Reshape Flatten Squeeze Expand Tile") || (is("Slice") && is_absent_or(4, 1)))
    return keeps_shape(0) ? x : nullptr;
  return nullptr;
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
  if (inner == nullptr || shape.type() != Int64 || shape.loaded().to_ints().contains(0)) return false;
  node.set_input(0, inner->input(0));
  return true;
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

// The engine computes narrow floats as float32, and a file can't hold the extra bits.
bool is_portable(const Tensor& folded) {
  if (folded.is_none() || folded.container() != Container::Tensor) return false;
  if (folded.type() == Float32 || !is_stored_as_float32(folded.type())) return true;
  const Tensor exact = folded.loaded();
  Graph scratch;
  Builder builder(scratch);
  return identical(exact,
                   builder.cast(builder.constant(exact.view(Float32, exact.shape())), exact.type())->initializer);
}

}  // namespace tenrec
