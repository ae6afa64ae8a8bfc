#pragma once

#include <vector>

#include "base/checked.h"
#include "graph/concrete_node.h"

namespace tenrec {

// Runs of `length` elements.
struct KnownRuns {
  std::vector<uint32_t> offsets;
  size_t length;
};

// How the indices of a gather or a scatter address its data. Index tuple t, at `position` in `grid`, picks the run that
// starts at element dot(position, grid_strides) + dot(tuple, index_strides).
struct Addressing {
  size_t count() const { return checked_size(grid); }
  // One for each run. Throws if an index is out of range.
  void find_offsets(const std::byte* indices, uint32_t* offsets) const;
  // The same for indices that a plan knows, with neighbouring runs merged as far as all stay equally long.
  KnownRuns known_runs(const std::byte* indices) const;

  Ints grid{};
  Ints grid_strides{};
  Ints limits{};
  Ints index_strides{};
  size_t run = 1;     // In elements.
  size_t blocks = 1;  // The same runs are taken from each of this many equal parts of the data.
  bool wide = true;   // The indices are int64, and not int32.
};

Addressing addressing_of(const ConcreteNode& concrete);

}  // namespace tenrec
