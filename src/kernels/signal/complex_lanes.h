#pragma once

#include "kernels/simd/simd.h"

namespace tenrec::kernels {

// A complex number in each lane of a vector of floats or doubles.
template <class Real>
struct ComplexLanes {
  using Vector [[gnu::vector_size(16)]] = Real;
  static constexpr size_t kCount = sizeof(Vector) / sizeof(Real);

  // Entry `index` of a table of pairs, in every lane.
  TENREC_INLINE static ComplexLanes from(const Real* table, size_t index) {
    return {table[2 * index] - Vector{}, table[2 * index + 1] - Vector{}};
  }

  TENREC_INLINE ComplexLanes operator+(ComplexLanes other) const { return {re + other.re, im + other.im}; }
  TENREC_INLINE ComplexLanes operator-(ComplexLanes other) const { return {re - other.re, im - other.im}; }
  TENREC_INLINE ComplexLanes operator*(Real factor) const { return {re * factor, im * factor}; }
  TENREC_INLINE ComplexLanes operator*(ComplexLanes other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  TENREC_INLINE ComplexLanes conjugate() const { return {re, -im}; }
  TENREC_INLINE ComplexLanes over_i() const { return {im, -re}; }

  Vector re;
  Vector im;
};

}  // namespace tenrec::kernels
