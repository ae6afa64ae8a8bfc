#pragma once

#include "graph/concrete_node.h"

// Operators that read their input through strides. They go by element size, never by type.
namespace tenrec {

struct Transpose {
  enum Input : uint8_t { kInput };

  // With no negative axis. Throws if it doesn't suit the rank.
  Ints permutation_for(size_t rank) const;

  Ints permutation;
  // In place of a permutation, for however many axes there turn out to be.
  bool reverses = false;
};
TENREC_FIELDS(Transpose, permutation, reverses)

// The axes and the steps are optional.
struct Slice {
  enum Input : uint8_t { kInput, kStarts, kEnds, kAxes, kSteps };
};

struct Expand {
  enum Input : uint8_t { kInput, kShape };
};

struct Tile {
  enum Input : uint8_t { kInput, kRepeats };
};

// The output is the input, read as `shape` through `strides` from element `start` on.
struct StridedRead {
  Ints shape;
  Ints strides;
  int64_t start = 0;
};

// For any of the four.
StridedRead strided_read_of(const ConcreteNode& concrete);

}  // namespace tenrec
