#pragma once

#include "ops/product.h"

namespace tenrec {

// MatMul and IntegerMatMul, by numpy's rules. Only float32 has a scale or an epilogue.
struct MatMul {
  using enum Product::Input;
  enum class Side : uint8_t { Left, Right };

  bool is_transposed(Side side) const { return side == Side::Left ? transpose_a : transpose_b; }
  // An operand's dimensions once it is transposed, and once a vector has become a matrix.
  Dims as_matrices(Dims dims, Side side) const;

  // Each swaps the last two axes of an operand.
  bool transpose_a = false;
  bool transpose_b = false;
  float scale = 1;  // Multiplies the product.
  Epilogue epilogue;
};
TENREC_FIELDS(MatMul, transpose_a, transpose_b, scale, epilogue)

// Whether a MatMul node is the product of its two inputs and nothing more.
bool is_plain_matmul(const Node& node);

// The shape rule, but for the epilogue.
Dims matrix_product_dims(const ShapeContext& context);

inline Dims batch_of(const Dims& matrices) { return Dims(matrices.slice(0, matrices.size() - 2)); }

}  // namespace tenrec
