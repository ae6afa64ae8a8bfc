#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"
#include "tensor/shape.h"

namespace tenrec::kernels {

// Finds the position of the largest or smallest element along an axis that isn't empty. As in numpy, NaN wins.
struct ArgReduction {
  ElementType type;
  AroundAxis shape;
  bool smallest = false;
  bool last = false;  // Which of several equal elements.

  void run(const std::byte* x, int64_t* y) const;

 private:
  // For the outer positions from `begin` to `end`, and elements of any type.
  void search_wide(const std::byte* x, int64_t* y, size_t begin, size_t end) const;
};

}  // namespace tenrec::kernels
