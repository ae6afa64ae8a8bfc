#pragma once

#include "graph/node.h"

namespace tenrec {

// Turns pairs of elements along the last of the input's four axes. The tables have an entry for each pair, and
// broadcast to the other axes.
struct Rotary {
  enum Input : uint8_t { kInput, kCosines, kSines };

  static constexpr size_t kRank = 4;
  static constexpr int64_t kWholeAxis = 0;
  static constexpr int64_t kAnyWidth = -1;

  bool interleaved = false;  // A pair is two neighbours, and not one from each half.
  // How many of the first elements the tables must cover. The rest stay as they are.
  int64_t width = kWholeAxis;
  // It stands for plain arithmetic: each element has an entry of its own, and the input broadcasts too.
  bool by_element = false;
};
TENREC_FIELDS(Rotary, interleaved, width, by_element)

}  // namespace tenrec
