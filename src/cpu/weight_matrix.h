#pragma once

#include "tensor/tensor.h"

namespace tenrec {

// Does what `kernels::pack_right` does for a matrix of floats that lies in a file, as it is or behind a deferred
// transpose, cast or scale, and never holds more than a few of its rows. Returns false for any other tensor.
bool pack_from_file(Tensor matrix, bool is_transposed, float scale, float* packed);

}  // namespace tenrec
