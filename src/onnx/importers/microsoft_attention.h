#pragma once

#include <optional>

#include "onnx/import_context.h"

// What ONNX Runtime's attention operators have in common.
namespace tenrec {

inline std::optional<float> given_scale(const ImportContext& node) {
  const float scale = node.attributes.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

inline void refuse_flags(const ImportContext& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.attributes.flag(name)) fail(ErrorCode::Unsupported, "{} is not supported", name);
  }
}

// Without `widths`, the parts are equal.
inline Values split_in_three(Expr x, int64_t axis, Value* widths = nullptr) {
  return x.builder->emit_all("Split", {x, widths}, {{"axis", axis}}, 3);
}

}  // namespace tenrec
