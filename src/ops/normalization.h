#pragma once

#include <optional>

#include "graph/node.h"

namespace tenrec {

// Softmax and LogSoftmax.
struct Softmax {
  enum Input : uint8_t { kInput };

  int64_t axis = -1;
};
TENREC_FIELDS(Softmax, axis)

// LayerNorm and RmsNorm, over `axis` and all that follow it. The scale and the bias are optional.
struct LayerNorm {
  enum Input : uint8_t { kInput, kScale, kBias };

  int64_t axis = -1;
  float epsilon = 0;
};
TENREC_FIELDS(LayerNorm, axis, epsilon)

// Channels-last. It needs a scale and a bias, with an element for each channel.
struct GroupNorm {
  using enum LayerNorm::Input;

  std::optional<int64_t> groups;  // Without them, each channel is a group of its own.
  float epsilon = 0;
};
TENREC_FIELDS(GroupNorm, groups, epsilon)

}  // namespace tenrec
