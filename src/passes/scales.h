#pragma once

#include <cmath>

#include "graph/graph.h"

namespace tenrec {

// If `value` is another times a number, returns that other and multiplies `scale` by the number. Otherwise null.
inline Value* without_scale(const Value& value, double& scale) {
  const Node* node = value.producer();
  if (node == nullptr || node->has_control_edges() || !(node->is("Mul") || node->is("Div"))) return nullptr;
  for (size_t slot = node->is("Mul") ? 0 : 1; slot < 2; ++slot) {
    const std::optional<double> number = node->input(slot)->scalar();
    Value* other = node->input(1 - slot);
    if (!number || *number == 0 || !std::isfinite(*number) || other->type.dims != value.type.dims) continue;
    scale *= node->is("Mul") ? *number : 1 / *number;
    return other;
  }
  return nullptr;
}

}  // namespace tenrec
