#pragma once

#include <cstddef>

#include "base/small_vector.h"

namespace tenrec {

// How a node's outputs may share memory with its inputs, on any back end. Offsets and strides count elements, since
// their size differs between back ends. A view is certain. The rest is up to the memory plan, so a step must be right
// either way.
struct Aliases {
  // Output `output` is the elements of `input` from `offset` on.
  struct View {
    size_t input = 0;
    size_t offset = 0;
    size_t output = 0;

    bool operator==(const View&) const = default;
  };
  // Input `input` would best be computed inside output 0, from `offset` on, with its rows `row_stride` apart, or dense
  // if that is 0.
  struct Part {
    size_t input;
    size_t offset;
    size_t row_stride;
  };

  SmallVector<View, 1> views;
  SmallVector<Part, 1> parts;
  // Output 0 may take the memory of one of these inputs, where nothing else needs that any more.
  SmallVector<size_t, 2> overwritable;
  // Output 0 starts with the elements of input 0. The two may then have one address, which spares that copy.
  bool extends_input = false;
};

}  // namespace tenrec
