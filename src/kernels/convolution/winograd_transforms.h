#pragma once

#include <array>
#include <cstddef>

#include "kernels/gemm/gemm.h"

// Winograd's F(outputs, taps) along one axis: a filter is applied by multiplying the values of two polynomials at
// `outputs + taps - 1` points. The points are 0, then as many as are needed of 1, -1, 2, -2, 1/2, -1/2, then infinity.
namespace tenrec::kernels {

constexpr size_t kMostWinogradPoints = 8;

// A stretch of floats at each point, or at each position along the axis, several times over. Strides are in floats.
struct Stretches {
  size_t length = 0;
  size_t repeats = 1;
  size_t from_repeat_stride = 0;
  size_t to_repeat_stride = 0;
  float* to = nullptr;
  size_t to_stride = 0;
};

// Writes whole vectors, so up to three floats too many.
struct InputTransform : Stretches {
  std::array<const float*, kMostWinogradPoints> from;
};

struct OutputTransform : Stretches {
  const float* from = nullptr;
  size_t from_stride = 0;
  size_t outputs = 0;  // How many of the first outputs to store.
  Epilogue epilogue;   // An activation that runs afterwards is left out.
  size_t residual_repeat_stride = 0;
};

struct WinogradTransform {
  size_t outputs;
  size_t taps;
  void (*input)(const InputTransform&);
  void (*output)(const OutputTransform&);

  size_t points() const { return outputs + taps - 1; }
  // Replaces the taps at `weights`, `stride` apart, by the points. `length` is a multiple of four.
  void transform_weights(float* weights, size_t stride, size_t length) const;

  using Factors = std::array<std::array<float, kMostWinogradPoints>, kMostWinogradPoints>;
  // The weight at finite point p is the sum of the taps t times `factors[p][t]`.
  Factors weight_factors() const;
  // The weights at one point, in `spare` or where they lie. It writes whole vectors.
  const float* weights_at(size_t point, const Factors& factors, const float* weights, size_t stride, size_t length,
                          float* spare) const;
  // The way back: tap t is the sum over the first `taps` points p of their weights times `factors[t][p]`.
  Factors restoring_factors() const;
};

// Only F(3, 2), F(5, 2), F(2, 3), F(4, 3), F(6, 3), F(5, 4) and F(4, 5) exist.
const WinogradTransform& winograd_transform(size_t outputs, size_t taps);

}  // namespace tenrec::kernels
