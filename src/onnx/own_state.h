#pragma once

#include <algorithm>
#include <string_view>

#include "onnx/onnx_model.h"

// A model's own state, as a TFLite model's variables become. Each is a metadata property, whose key is this prefix and
// an output's name, and whose value names the input that it feeds.
namespace tenrec {

constexpr std::string_view kOwnStatePrefix = "tenrec.state:";

inline bool is_own_state(const Value& input, const Metadata& metadata) {
  return std::ranges::any_of(metadata.properties, [&](const auto& property) {
    return property.second == input.name() && property.first.starts_with(kOwnStatePrefix);
  });
}

}  // namespace tenrec
