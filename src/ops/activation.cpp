#include "ops/activation.h"

#include "base/error.h"

namespace tenrec {
namespace {

std::optional<kernels::Unary> function_named(std::string_view name, const Attributes& parameters) {
  const std::optional<kernels::UnaryOp> op = unary_op_named(name);
  if (!op) return std::nullopt;
  return kernels::Unary{*op, parameters.real("alpha", 0), parameters.real("beta", 0)};
}

}  // namespace

std::optional<kernels::UnaryOp> unary_op_named(std::string_view name) {
  for (size_t op = 0; op < std::size(kUnaryNames); ++op) {
    if (kUnaryNames[op] == name) return static_cast<kernels::UnaryOp>(op);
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
