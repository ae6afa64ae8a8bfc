#pragma once

#include <cstddef>

#include "tensor/shape.h"

namespace tenrec::kernels {

// Softmax along the middle axis, or its logarithm. `y` may be `x`.
void softmax(const AroundAxis& shape, bool logarithm, const float* x, float* y);

// The pieces of one row, on the calling thread. `y` may be `x`.

// -infinity for an empty row. It passes over NaN, which `exp_and_sum` doesn't.
float row_max(const float* x, size_t count);
// y = exp(x - max), where no x is above `max`. Returns the sum of y.
float exp_and_sum(const float* x, float max, float* y, size_t count);
void scale_row(const float* x, float factor, float* y, size_t count);

}  // namespace tenrec::kernels
