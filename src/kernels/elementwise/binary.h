#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/binary_op.h"
#include "kernels/elementwise/broadcast.h"

// Functions of two or three streams, on the calling thread. The output may be an input that isn't repeated, if their
// elements are of one size.
namespace tenrec::kernels {

// For an operation that `has_float_kernel`.
void apply_binary(BinaryOp op, Stream a, Stream b, float* y, size_t count);

// On elements of any size.
void apply_bitwise(BinaryOp op, Stream a, Stream b, std::byte* y, size_t bytes);

void compare_floats(BinaryOp op, Stream a, Stream b, uint8_t* y, size_t count);
void compare_int32s(BinaryOp op, Stream a, Stream b, uint8_t* y, size_t count);

// y = condition ? a : b
void select(Stream condition, Stream a, Stream b, size_t element_size, std::byte* y, size_t count);

}  // namespace tenrec::kernels
