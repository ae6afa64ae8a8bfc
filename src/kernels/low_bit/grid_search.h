#pragma once

#include <cstddef>

// Searches for the evenly spaced levels that lie closest to some weights. Only the quantiser calls these, so an engine
// that runs models links none of them. All numbers must be finite.
namespace tenrec::kernels {

// A code stands for `(code - zero_point) * scale`. The scale is 0 for weights that are all zero, or nearly.
struct Grid {
  float scale = 0;
  int zero_point = 0;
};

// For codes from 0 to 15. Each squared error counts as much as its element of `importance`.
Grid search_nibble_grid(const float* weights, const float* importance, size_t count);

// For codes from -127 to 127 and no zero point. It clips nothing.
float search_byte_scale(const float* weights, size_t count);

}  // namespace tenrec::kernels
