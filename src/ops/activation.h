#pragma once

#include <optional>
#include <string_view>

#include "graph/node.h"
#include "kernels/elementwise/unary.h"

// A unary function is a core operator of its name, or the `activation` of an operator with an epilogue. Either way its
// parameters are the attributes `alpha` and `beta`.
namespace tenrec {

// In the order of UnaryOp.
inline constexpr std::string_view kUnaryNames[] = {
    "Identity", "Clip", "LeakyRelu", "HardSigmoid", "HardSwish", "Silu",       "Gelu",  "GeluTanh", "Sigmoid",
    "Tanh",     "Erf",  "Exp",       "Log",         "Sqrt",      "Reciprocal", "Neg",   "Abs",      "Sign",
    "Floor",    "Ceil", "Round",     "Elu",         "Softplus",  "Mish",       "Sin",   "Cos",      "Tan",
    "Asin",     "Acos", "Atan",      "Sinh",        "Cosh",      "Asinh",      "Acosh", "Atanh"};
static_assert(std::size(kUnaryNames) == static_cast<size_t>(kernels::UnaryOp::Atanh) + 1);

std::optional<kernels::UnaryOp> unary_op_named(std::string_view name);

// The function that the node is, if it is one.
std::optional<kernels::Unary> as_unary(const Node& node);

// The function that the node ends with: Identity if it has none.
kernels::Unary activation_of(const Node& node);

}  // namespace tenrec
