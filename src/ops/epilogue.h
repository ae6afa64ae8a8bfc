#pragma once

#include "graph/operator.h"
#include "kernels/gemm.h"

// Conv, ConvTranspose and MatMul end with activation(product + bias + residual). The bias is input 2, with a number
// for each position of the output's last axis, and the residual is input 3, shaped like the output.
namespace tenrec {

constexpr size_t kBiasInput = 2;
constexpr size_t kResidualInput = 3;

// Sets the output's dimensions, and checks the epilogue against them.
void finish_with_epilogue(ShapeContext& context, const Dims& output);

kernels::Epilogue epilogue_of(const Operands& io, const kernels::Unary& activation, size_t columns);

}  // namespace tenrec
