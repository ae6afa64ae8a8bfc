#include "kernels/convolution/winograd_transforms.h"

namespace tenrec::kernels {
namespace {

constexpr double kFinitePoints[] = {0, 1, -1, 2, -2, 0.5, -0.5};

}  // namespace

WinogradTransform::Factors WinogradTransform::weight_factors() const {
  const size_t finite = points() - 1;
  Factors factors{};
  for (size_t p = 0; p < finite; ++p) {
    double factor = 1;
    for (size_t q = 0; q < finite; ++q) factor /= q == p ? 1 : kFinitePoints[p] - kFinitePoints[q];
    for (size_t t = 0; t < taps; ++t, factor *= kFinitePoints[p]) factors[p][t] = static_cast<float>(factor);
  }
  return factors;
}

// Lagrange's interpolation through those points. The weights there are already divided by their distances to all
// others.
WinogradTransform::Factors WinogradTransform::restoring_factors() const {
  Factors factors{};
  for (size_t p = 0; p < taps; ++p) {
    factors[0][p] = 1;
    for (size_t q = 0; q < points() - 1; ++q) {
      // The polynomial is multiplied by (x - q), or by that at p for a point that takes no part.
      const auto constant = static_cast<float>((q < taps ? 0 : kFinitePoints[p]) - kFinitePoints[q]);
      for (size_t t = taps; q != p && t-- > 0;)
        factors[t][p] = factors[t][p] * constant + (q < taps && t > 0 ? factors[t - 1][p] : 0);
    }
  }
  return factors;
}

}  // namespace tenrec::kernels
