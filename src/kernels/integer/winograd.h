#pragma once

#include "kernels/integer/integer_product.h"

namespace tenrec::kernels {

// Whether Winograd's F(2x2, 3x3) is both exact and faster. It reads the weights as they are packed for any method.
bool suits_integer_winograd(const Convolution& convolution);
IntegerPlan plan_integer_winograd(const Convolution& convolution);

}  // namespace tenrec::kernels
