#pragma once

namespace tenrec::kernels {

// The weight that Keys's cubic convolution, with parameter `a`, gives to a sample at a non-negative `distance`.
constexpr double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

}  // namespace tenrec::kernels
