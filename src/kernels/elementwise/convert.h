#pragma once

#include <cstddef>

#include "tensor/element_type.h"

namespace tenrec::kernels {

// Converts between the storage of any two numeric or bool types, on the calling thread. Integers wrap; floats are cut
// towards zero, with NaN giving 0. It doesn't round to a narrow type's precision: see tensor/narrow_float.h.
void convert(ElementType from_type, const void* from, ElementType to_type, void* to, size_t count);

// To the nearest, or to infinity.
void round_to_float16(float* values, size_t count);

}  // namespace tenrec::kernels
