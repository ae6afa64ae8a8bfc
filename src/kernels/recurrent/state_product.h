#pragma once

#include <cstddef>

#include "kernels/recurrent/recurrent_cell.h"

// The product that a recurrent layer repeats at every step. It usually has one or two rows and is over in microseconds,
// so `gemm` would spend much of that time setting up, or on the idle rows of its tiles.
namespace tenrec::kernels {

// The weights are packed in panels of [depth, width], of which the last is padded with zeros.
constexpr size_t kStatePanelWidth = 16;

inline size_t gates_width(const Cell& cell) { return gate_count(cell.kind) * cell.hidden; }

// The columns of the state's product that can be computed at once. A GRU's last gate may have to wait for its reset.
inline size_t early_columns(const Cell& cell) {
  return cell.kind == CellKind::Gru && !cell.linear_before_reset ? 2 * cell.hidden : gates_width(cell);
}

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
