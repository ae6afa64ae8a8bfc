#pragma once

#include "graph/operator.h"
#include "kernels/gemm/gemm.h"

// Conv, ConvTranspose and MatMul end with activation(product + bias + residual). The bias is input 2, with a number
// for each position of the output's last axis, and the residual is input 3, shaped like the output.
namespace tenrec {

constexpr size_t kBiasInput = 2;
constexpr size_t kResidualInput = 3;

// IntegerConv and IntegerMatMul take these too.
constexpr size_t kZeroPointInput = 4;
constexpr size_t kWeightZeroPointInput = 5;
constexpr size_t kScaleInput = 6;
constexpr size_t kWeightScaleInput = 7;
constexpr size_t kOutputScaleInput = 8;
constexpr size_t kOutputZeroPointInput = 9;
constexpr size_t kResidualScaleInput = 10;
constexpr size_t kResidualZeroPointInput = 11;

// Sets the output's dimensions, and checks the epilogue against them.
void finish_with_epilogue(ShapeContext& context, const Dims& output);
void require_epilogue_dims(ShapeContext& context, const Dims& output);

kernels::Epilogue epilogue_of(const Operands& io, const kernels::Unary& activation, size_t columns);

}  // namespace tenrec
