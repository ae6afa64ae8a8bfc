#pragma once

#include "graph/node.h"

namespace tenrec {

// Cast, and BitCast, which keeps the bits and so has no use for more than `to`.
struct Cast {
  enum Input : uint8_t { kInput };
  enum class Rounding : uint8_t { Up, Down, Nearest };

  ElementType to = ElementType::Undefined;
  bool saturate = true;                       // A float of 8 bits or fewer stops at its largest number.
  Rounding exponent_rounding = Rounding::Up;  // For float8e8m0 alone.
};
TENREC_FIELDS(Cast, to, saturate, exponent_rounding)

}  // namespace tenrec
