#pragma once

#include <optional>
#include <string_view>

#include "graph/shape_context.h"
#include "kernels/elementwise/binary_op.h"
#include "kernels/elementwise/unary.h"

namespace tenrec {

// In the order of UnaryOp.
inline constexpr std::string_view kUnaryNames[] = {
    "Identity", "Clip", "LeakyRelu", "HardSigmoid", "HardSwish", "Silu",       "Gelu",  "GeluTanh", "Sigmoid",
    "Tanh",     "Erf",  "Exp",       "Log",         "Sqrt",      "Reciprocal", "Neg",   "Abs",      "Sign",
    "Floor",    "Ceil", "Round",     "Elu",         "Softplus",  "Mish",       "Sin",   "Cos",      "Tan",
    "Asin",     "Acos", "Atan",      "Sinh",        "Cosh",      "Asinh",      "Acosh", "Atanh"};
static_assert(std::size(kUnaryNames) == static_cast<size_t>(kernels::UnaryOp::Atanh) + 1);

// In the order of BinaryOp.
inline constexpr std::string_view kBinaryNames[] = {
    "Add",       "Sub",        "Mul", "Div", "Pow", "Max",   "Min",  "PRelu",       "Mod",     "Remainder",     "Atan2",
    "ShiftLeft", "ShiftRight", "And", "Or",  "Xor", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"};
static_assert(std::size(kBinaryNames) == static_cast<size_t>(kernels::BinaryOp::GreaterOrEqual) + 1);

// Each unary function is an operator of its name. kernels::UnaryOp says what the two numbers mean to each.
struct Unary {
  float alpha = 0;
  float beta = 0;
};
TENREC_FIELDS(Unary, alpha, beta)

// The same as a step of a chain, or as the activation of a product.
TENREC_FIELDS(kernels::Unary, op, alpha, beta)

struct Where {
  enum Input : uint8_t { kCondition, kChosen, kOtherwise };
};

// The function that the node is, if it is one.
std::optional<kernels::Unary> as_unary(const Node& node);
std::optional<kernels::BinaryOp> as_binary(const Node& node);

// The rule of an operator whose output has the shape that its inputs broadcast to.
void infer_broadcast(ShapeContext& context);

}  // namespace tenrec
