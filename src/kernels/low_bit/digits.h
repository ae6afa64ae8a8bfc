#pragma once

#include "kernels/low_bit/low_bit_gemm.h"
#include "kernels/simd/simd.h"

// Low-bit products by integer dot products, for which no weight need become a float.
//
// Each block of activations is scaled by its largest magnitude and written in digits, each of which holds what those
// before it rounded away. One digit of eight bits is the int8 that a model may allow. Otherwise there are digits for 24
// bits or more, so that no activation is further off than the largest of its block is for being a float.
namespace tenrec::kernels {

// The bytes of scratch that it needs.
size_t digits_size(const LowBitGemm& product);

// False, with no result written, if a block of activations has no finite scale or inverse of one, or if a row that must
// stay exact has an outlier.
bool multiply_as_digits(const LowBitGemm& product, std::byte* scratch);

// Where LLVM can tell that no lane is negative it converts as unsigned, which takes x86 eight instructions.
TENREC_INLINE F32x4 to_floats(I32x4 x) { return __builtin_convertvector(settled(x), F32x4); }

// Of four columns, from this place in the arrays of zero points.
TENREC_INLINE F32x4 zero_points_at(const LowBitMatrix& b, size_t at) {
  using Bytes = uint8_t __attribute__((vector_size(4)));
  if (b.zero_points != nullptr) return to_floats(__builtin_convertvector(load_as<Bytes>(b.zero_points + at), I32x4));
  if (b.float_zero_points != nullptr) return load(b.float_zero_points + at);
  return splat(static_cast<float>(b.usual_zero_point()));
}

}  // namespace tenrec::kernels
