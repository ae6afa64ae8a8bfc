#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/unary.h"

namespace tenrec::kernels {

// What becomes of a product on its way out: activation(product + bias + residual).
struct Epilogue {
  const float* bias = nullptr;      // One for each column.
  const float* residual = nullptr;  // Shaped like the result, which it must not overlap.
  size_t residual_stride = 0;
  Unary activation;
  const float* slopes = nullptr;  // If a LeakyRelu has one for each column.

  // The epilogue of the part of the result that starts at this row and column.
  Epilogue from(size_t row, size_t column) const {
    return {.bias = bias != nullptr ? bias + column : nullptr,
            .residual = residual != nullptr ? residual + row * residual_stride + column : nullptr,
            .residual_stride = residual_stride,
            .activation = activation,
            .slopes = slopes != nullptr ? slopes + column : nullptr};
  }

  Unary activation_of(size_t column) const {
    return slopes != nullptr ? Unary{UnaryOp::LeakyRelu, slopes[column]} : activation;
  }
};

// Element (row, column) is at `data[row * row_stride + column * column_stride]`.
struct StridedMatrix {
  const float* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t row_stride = 0;
  size_t column_stride = 1;
};

// How many floats a right operand takes once packed.
size_t packed_size(size_t depth, size_t columns);

// Lays out `scale` times a right operand, [depth, columns], in the order in which `gemm` reads it.
void pack_right(const StridedMatrix& b, float* packed, float scale = 1);

// c [rows, columns] = epilogue(a [rows, depth] times b [depth, columns]). Strides are between rows, in floats.
struct Gemm {
  size_t rows = 0;
  size_t columns = 0;
  size_t depth = 0;
  const float* a = nullptr;
  size_t a_stride = 0;
  const float* packed_b = nullptr;
  float* c = nullptr;
  size_t c_stride = 0;
  Epilogue epilogue;
  // In place of `packed_b`: b as it lies, row by row. Packing only pays when many rows share it.
  const float* plain_b = nullptr;
  size_t b_stride = 0;
};

// Needs no scratch, so it may be called from inside `parallel_for`.
void gemm(const Gemm& product);

// Tiles are sized for the host's vector registers, 16 on x86 and 32 on Arm. Packing and results are the same for both.
enum class RegisterFile : uint8_t { Small, Large };
RegisterFile register_file();
void force_register_file(RegisterFile file);

}  // namespace tenrec::kernels
