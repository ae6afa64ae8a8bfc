#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/memory.h"

namespace tenrec {

// Memory whose address is known only once a run starts.
struct Base {
  enum class Kind : uint8_t {
    Nothing,   // For absent operands.
    Arena,     // Temporaries: the heap's arena, or buffer number `index` of a back end's.
    Input,     // The segment's input number `index`.
    Constant,  // The plan's tensor number `index`: a weight, or something computed while planning.
    Result,    // The segment's result storage number `index`, which outlives its run.
    Cache,     // The same, but it grows out of an input.
  };

  Kind kind = Kind::Nothing;
  size_t index = 0;
  // Of what the segment must allocate.
  Memory* memory = nullptr;
  size_t bytes = 0;
};

// `offset` bytes from the base with that number. The default is nowhere.
struct Location {
  size_t base = 0;
  size_t offset = 0;
};

}  // namespace tenrec
