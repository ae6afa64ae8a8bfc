#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gemm/gemm.h"

// Products of floats with weights that stay float16, and widen as they are read.
namespace tenrec::kernels {

// Column after column, which is also how a table of embeddings lies. The halves are finite.
struct HalfMatrix {
  size_t depth = 0;
  size_t columns = 0;
  const uint16_t* halves = nullptr;
  int shift = 0;  // They are 2^shift times the weights.
};

// Writes the columns of a dense matrix as rows, `to_stride` apart.
void transpose_halves(const uint16_t* from, size_t rows, size_t columns, uint16_t* to, size_t to_stride);

// Scales the halves by a power of two that makes subnormal ones normal, if there is room: x86 multiplies those slowly.
// Returns its exponent, or -1 if one isn't finite.
int normalize_halves(uint16_t* halves, size_t count);

// The weights from the `first` on.
void widen_halves(const HalfMatrix& b, size_t first, size_t count, float* to);

// c [rows, columns] = epilogue(scale * a [rows, depth] times b).
struct HalfGemm {
  size_t rows = 0;
  const float* a = nullptr;
  HalfMatrix b;
  float scale = 1;
  float* c = nullptr;
  size_t c_stride = 0;
  Epilogue epilogue;
};

// In floats. It depends on no pointer.
size_t scratch_size(const HalfGemm& product);

void half_gemm(const HalfGemm& product, float* scratch);

}  // namespace tenrec::kernels
