#pragma once

#include "kernels/integer/integer_product.h"

namespace tenrec::kernels {

// Matrix products and pointwise convolutions by the relaxed dot product, four bytes to a lane. Only where
// `kHasByteDots`.
bool suits_integer_quads(const Convolution& convolution);
IntegerPlan plan_integer_quads(const Convolution& convolution);

}  // namespace tenrec::kernels
