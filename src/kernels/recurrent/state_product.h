#pragma once

#include <cstddef>

// The product that a recurrent layer repeats at every step. It usually has one or two rows and is over in microseconds,
// so `gemm` would spend much of that time setting up, or on the idle rows of its tiles.
namespace tenrec::kernels {

constexpr size_t kStatePanelWidth = 16;

// In floats.
size_t packed_state_size(size_t depth, size_t columns);
// From [columns, depth].
void pack_state_weights(const float* weights, size_t depth, size_t columns, float* packed);

// result [rows, columns] = state [rows, depth] times the weights, plus the bias if there is one.
struct StateProduct {
  size_t rows = 0;
  size_t columns = 0;
  size_t depth = 0;
  const float* state = nullptr;
  size_t state_stride = 0;
  const float* packed_weights = nullptr;
  const float* bias = nullptr;
  float* result = nullptr;  // Each row is written up to the end of its last panel.
  size_t result_stride = 0;
};

// Alternating `backwards` lets each step start with the weights that the last one left in the cache. It doesn't change
// the result.
void multiply_state(const StateProduct& product, bool backwards);

}  // namespace tenrec::kernels
