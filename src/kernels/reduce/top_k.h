#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"

namespace tenrec::kernels {

// Selects along the middle axis of [outer, length, inner].
struct TopK {
  ElementType type = ElementType::Float32;  // A numeric storage type.
  size_t outer = 1;
  size_t length = 0;
  size_t inner = 1;
  size_t k = 0;  // At most `length`.
  bool largest = true;
};

size_t top_k_scratch_bytes(const TopK& selection);

// Writes the best first, and of equals the one with the lower index. NaN is larger than any number.
void top_k(const TopK& selection, const std::byte* x, std::byte* values, int64_t* indices, std::byte* scratch);

}  // namespace tenrec::kernels
