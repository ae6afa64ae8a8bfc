#pragma once

#include <cstdint>

#include "tensor/element_type.h"

// The floating-point types of 16 bits and fewer.
namespace tenrec {

float decode_narrow_float(ElementType type, uint32_t bits);

// Rounds to the nearest value, ties to even. With `saturate`, what is too large becomes the largest finite value;
// without, it becomes infinity, or NaN where the type has none.
uint32_t encode_narrow_float(ElementType type, double value, bool saturate);

}  // namespace tenrec
