#include "ops/activation.h"

#include <utility>

#include "base/error.h"

namespace tenrec {
namespace {

using enum kernels::UnaryOp;

constexpr std::pair<std::string_view, kernels::UnaryOp> kNames[] = {
    {"Identity", Identity},
    {"Clip", Clip},
    {"LeakyRelu", LeakyRelu},
    {"HardSigmoid", HardSigmoid},
    {"HardSwish", HardSwish},
    {"Silu", Silu},
    {"Gelu", Gelu},
    {"GeluTanh", GeluTanh},
    {"Sigmoid", Sigmoid},
    {"Tanh", Tanh},
    {"Erf", Erf},
    {"Exp", Exp},
    {"Log", Log},
    {"Sqrt", Sqrt},
    {"Reciprocal", Reciprocal},
    {"Neg", Neg},
    {"Abs", Abs},
};

std::optional<kernels::Unary> function_named(std::string_view name, const Attributes& parameters) {
  const std::optional<kernels::UnaryOp> op = unary_op_named(name);
  if (!op) return std::nullopt;
  return kernels::Unary{*op, parameters.real("alpha", 0), parameters.real("beta", 0)};
}

}  // namespace

std::optional<kernels::UnaryOp> unary_op_named(std::string_view name) {
  for (const auto& [known, op] : kNames) {
    if (known == name) return op;
  }
  return std::nullopt;
}

std::optional<kernels::Unary> as_unary(const Node& node) { return function_named(node.op, node.attributes); }

kernels::Unary activation_of(const Node& node) {
  const std::string_view name = node.attributes.string("activation", "Identity");
  const std::optional<kernels::Unary> function = function_named(name, node.attributes);
  if (!function) fail(ErrorCode::Unsupported, "the activation {} is not supported", name);
  return *function;
}

}  // namespace tenrec
