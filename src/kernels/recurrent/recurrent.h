#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/recurrent/recurrent_cell.h"

namespace tenrec::kernels {

// An RNN, GRU or LSTM layer. The second direction, if there is one, runs backwards.
struct RecurrentLayer {
  std::array<Cell, 2> cells;  // One for each direction. They differ only in their activations.
  size_t directions = 1;
  bool reverse = false;  // Whether a single direction runs backwards.
  size_t input_size = 0;
};

size_t packed_weights_bytes(const RecurrentLayer& layer);
// From ONNX's W and R.
void pack_weights(const RecurrentLayer& layer, const float* w, const float* r, float* packed);

// Shaped as in ONNX, with time as the first axis. Those from `bias` to `peepholes`, and `final_c`, may be null.
struct RecurrentOperands {
  const float* x = nullptr;
  const float* packed_weights = nullptr;
  const float* bias = nullptr;
  const int32_t* lengths = nullptr;  // From 0 to the number of steps. A row of length 0 ends with a zero state.
  const float* initial_h = nullptr;
  const float* initial_c = nullptr;
  const float* peepholes = nullptr;
  float* y = nullptr;
  float* final_h = nullptr;
  float* final_c = nullptr;
};

class RecurrentPlan {
 public:
  RecurrentPlan(const RecurrentLayer& layer, size_t steps, size_t batch);

  size_t scratch_bytes() const;
  void run(const RecurrentOperands& operands, float* scratch) const;

 private:
  void run_direction(size_t direction, const RecurrentOperands& operands, float* scratch) const;

  RecurrentLayer layer_;
  size_t steps_;
  size_t batch_;
  size_t chunk_steps_;  // How many steps share one product with the input weights.
  size_t state_stride_;
  size_t from_state_stride_;
  size_t direction_scratch_;  // This and the next three are in floats, for one direction.
  size_t input_weights_size_;
  size_t state_weights_size_;
  size_t early_state_weights_size_;
};

}  // namespace tenrec::kernels
