#pragma once

#include "ops/product.h"

namespace tenrec {

// IntegerMatMul and IntegerConv are MatMul and Conv of 8-bit integers, and have their parameters. Absent zero points
// are 0, and absent scales 1. They give the epilogue's element type `to`:
//   sum  = the exact sum of (x - zero point) * (weight - zero point), plus the bias if that is int32
//   real = activation(sum * the two scales + the bias if that is float32 + the residual, float32 or 8-bit)
// int32 is the sum, float32 the real, and uint8 and int8 the real quantised. The weights' parameters may vary by column
// or output channel, and in a matrix product x's may vary by row.
struct IntegerProduct {
  enum Input : uint8_t {
    kInput = Product::kInput,
    kWeights = Product::kWeights,
    kBias = Product::kBias,
    kResidual = Product::kResidual,
    kZeroPoint,
    kWeightZeroPoint,
    kScale,
    kWeightScale,
    kOutputScale,
    kOutputZeroPoint,
    kResidualScale,
    kResidualZeroPoint,
    kInputCount,
  };
};

inline bool is_integer_product(const Node& node) { return node.is("IntegerConv") || node.is("IntegerMatMul"); }

}  // namespace tenrec
