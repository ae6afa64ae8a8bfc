#pragma once

#include <optional>

#include "onnx/import/import_context.h"
#include "ops/concat.h"

// What ONNX Runtime's attention operators have in common.
namespace tenrec {

inline std::optional<float> given_scale(const ImportContext& node) {
  const float scale = node.attributes.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

// At most `count` places along an axis, from its start.
inline Expr first_along(Expr x, int64_t axis, Expr count) {
  Builder& builder = *x.builder;
  return builder.emit("Slice", {x, builder.ints({0}), count, builder.ints({axis})});
}

// Without `widths`, the parts are equal.
inline Values split_in_three(Expr x, int64_t axis, Value* widths = nullptr) {
  return x.builder->emit_all("Split", {x, widths}, Split{.axis = axis}, 3);
}

}  // namespace tenrec
