#pragma once

#include "graph/step_context.h"
#include "kernels/gemm/gemm.h"
#include "ops/product.h"

namespace tenrec {

inline kernels::Epilogue epilogue_of(const Operands& io, const kernels::Unary& activation, size_t columns) {
  return {.bias = io.in<float>(Product::kBias),
          .residual = io.in<float>(Product::kResidual),
          .residual_stride = columns,
          .activation = activation};
}

}  // namespace tenrec
