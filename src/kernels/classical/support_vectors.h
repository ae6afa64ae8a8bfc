#pragma once

#include <cstddef>

// The parts of a support vector machine that aren't matrix products.
namespace tenrec::kernels {

// y[i][j] = |x[i] - vectors[j]|². It sums the differences' squares, as |x|² - 2 x·v + |v|² would cancel.
void squared_distances(const float* x, size_t rows, const float* vectors, size_t count, size_t length, float* y);

// Finds the classes' probabilities from those of each pair (0, 1), (0, 2), ..., (1, 2), ... that its first class wins,
// by the second method of Wu, Lin and Weng (2004). `scratch` holds classes * (classes + 2) numbers.
void couple_pairs(const float* pairs, size_t classes, float* probabilities, double* scratch);

}  // namespace tenrec::kernels
