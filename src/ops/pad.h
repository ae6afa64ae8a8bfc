#pragma once

#include "graph/concrete_node.h"

namespace tenrec {

// The value and the axes are optional. Negative amounts crop.
struct Pad {
  enum Input : uint8_t { kInput, kAmounts, kValue, kAxes };
  enum class Mode : uint8_t { Constant, Edge, Reflect, Wrap };

  Mode mode = Mode::Constant;
};
TENREC_FIELDS(Pad, mode)

// The amounts for every axis: all the starts, then all the ends.
Dims pads_of(const ConcreteNode& pad);

}  // namespace tenrec
