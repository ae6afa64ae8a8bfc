#pragma once

#include <cstddef>

#include "kernels/elementwise/binary.h"
#include "tensor/element_type.h"

// Exact arithmetic for the types that have no vector kernel. Callers convert them to one of three 8-byte types, and
// convert the results back, which wraps small integers as their own arithmetic would.
namespace tenrec::kernels {

constexpr ptrdiff_t kWideSize = 8;

// Int64, Uint64 or Float64: the one that holds every value of `type`.
ElementType wide_type(ElementType type);

// y[i * y_step] = op(a[i * a_step], b[i * b_step]), strictly in order, so a result may be a later element's operand.
// A comparison gives 0 or 1 in the same type. Returns false if an integer was divided by zero.
struct WideOperands {
  const std::byte* a;
  const std::byte* b;
  std::byte* y;
  ptrdiff_t a_step = 1;
  ptrdiff_t b_step = 1;
  ptrdiff_t y_step = 1;
};
bool apply_wide(BinaryOp op, ElementType type, WideOperands operands, size_t count);

}  // namespace tenrec::kernels
