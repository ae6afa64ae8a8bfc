#pragma once

#include <cstddef>
#include <span>

#include "base/small_vector.h"

namespace tenrec {

// Memory that is in use from step `first` to step `last`, both included.
struct LiveRange {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
  size_t offset = 0;
};

// Gives each range an aligned offset so that those that are live together don't overlap, and returns the size of the
// whole. It takes one sweep, since a language model is planned again for every token. `ranges` is reordered.
size_t lay_out_arena(std::span<LiveRange*> ranges);

// The same for an arena of several buffers, each of which holds one range at a time, since a GPU can't bind one buffer
// both to read and to write. Each `offset` becomes the number of a buffer, and this returns their sizes.
SmallVector<size_t> lay_out_buffers(std::span<LiveRange*> ranges);

}  // namespace tenrec
