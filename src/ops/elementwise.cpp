#include "ops/elementwise.h"

#include <algorithm>
#include <array>

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using kernels::BinaryOp;

// The number of names, if it is none of them.
size_t position_among(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) - names.begin();
}

// Narrow floats may meet float32, as the parameters of a normalisation do.
void require_same_storage(const ShapeContext& context, size_t input, size_t other) {
  if (storage_type(context.type(input)) != storage_type(context.type(other))) context.require_same_type(input, other);
}

void infer_unary(ShapeContext& context) {
  require(context.type(0) != String && context.type(0) != Bool, "it takes numbers, not {}", context.type(0));
  infer_like_input(context);
}

bool accepts(BinaryOp op, ElementType type) {
  if (type == Undefined || op == BinaryOp::Equal) return true;
  if (is_bitwise(op)) return type == Bool || is_integer(type);
  if (op == BinaryOp::ShiftLeft || op == BinaryOp::ShiftRight) return is_unsigned_integer(type);
  return type != String && type != Bool;
}

void infer_binary(ShapeContext& context) {
  const BinaryOp op = *as_binary(context.node);
  if (is_comparison(op)) context.set_type(0, Bool);
  if (op != BinaryOp::Pow) require_same_storage(context, 0, 1);
  for (const size_t input : {0, 1}) {
    require(accepts(op, context.type(input)), "it is not defined for {}", context.type(input));
  }
  infer_broadcast(context);
}

void infer_where(ShapeContext& context) {
  context.set_type(0, context.type(Where::kChosen));
  require(context.type(Where::kCondition) == Bool || context.type(Where::kCondition) == Undefined,
          "the condition must be bool, not {}", context.type(Where::kCondition));
  require_same_storage(context, Where::kChosen, Where::kOtherwise);
  infer_broadcast(context);
}

constexpr auto kOps = [] {
  std::array<OpDef, std::size(kUnaryNames) + std::size(kBinaryNames) + 1> ops;
  auto next = ops.begin();
  const auto add = [&](std::string_view name, const ParameterType* parameters, auto infer) {
    *next++ = {.name = name,
               .parameters = parameters,
               .flags = OpDef::kElementwise,
               .in_place_inputs = kAllSlots,
               .infer = infer};
  };
  for (const std::string_view name : kBinaryNames) add(name, nullptr, infer_binary);
  for (const std::string_view name : kUnaryNames) add(name, &kParameterType<Unary>, infer_unary);
  add("Where", nullptr, infer_where);
  return ops;
}();

}  // namespace

std::span<const OpDef> elementwise_ops() { return kOps; }

std::optional<kernels::Unary> as_unary(const Node& node) {
  const auto* unary = node.parameters.find<Unary>();
  if (unary == nullptr) return std::nullopt;
  return kernels::Unary{static_cast<kernels::UnaryOp>(position_among(kUnaryNames, node.op)), unary->alpha, unary->beta};
}

std::optional<BinaryOp> as_binary(const Node& node) {
  const size_t position = position_among(kBinaryNames, node.op);
  return position < std::size(kBinaryNames) ? std::optional(static_cast<BinaryOp>(position)) : std::nullopt;
}

void infer_broadcast(ShapeContext& context) {
  Dims dims = context.dims(0);
  for (size_t input = 1; input < context.input_count(); ++input) {
    const Dims& next = context.dims(input);
    try {
      dims = broadcast(dims, next);
    } catch (const Error&) {
      // This fails too, and quotes shapes that the file has.
      broadcast(context.node.origin.as_in_file(dims), context.node.origin.as_in_file(next));
      throw;
    }
  }
  context.set_dims(0, dims);
}

}  // namespace tenrec
