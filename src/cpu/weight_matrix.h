#pragma once

#include <optional>

#include "base/function.h"
#include "tensor/tensor.h"

namespace tenrec {

// A product's right operand, which is `scale` times a matrix of floats in a file, or times its transpose.
struct FileMatrix {
  // Reads a few rows at a time, as elements of a type of the same width.
  void for_each_block(ElementType type, FunctionRef<void(size_t row, const Tensor& block)> body) const;
  // Does what `kernels::pack_right` does.
  void pack(float* packed) const;

  Tensor stored;
  bool is_transposed;
  float scale;
};

// Looks through deferred transposes, casts and scales. Nothing for any other tensor.
std::optional<FileMatrix> find_in_file(Tensor matrix, bool is_transposed, float scale);

}  // namespace tenrec
