#pragma once

#include "ops/product.h"

namespace tenrec {

// A MatMul whose weights are codes of a few bits, with a scale for each block of a column. They are held as in ONNX
// Runtime's operator. The zero points and the block indices are optional.
struct MatMulNBits {
  enum Input : uint8_t {
    kInput = Product::kInput,
    kCodes = Product::kWeights,
    kBias = Product::kBias,
    kResidual = Product::kResidual,
    kScales,
    kZeroPoints,
    kBlockIndices,
  };

  int64_t depth = 0;
  int64_t columns = 0;
  int64_t bits = 4;
  int64_t block_size = 0;
  // Lets each block of the input be rounded to int8.
  bool allows_int8 = false;
  // If there are any, the sixteen numbers that 4-bit codes stand for.
  SmallVector<float, 1> levels;
  Epilogue epilogue;
};
TENREC_FIELDS(MatMulNBits, depth, columns, bits, block_size, allows_int8, levels, epilogue)

}  // namespace tenrec
