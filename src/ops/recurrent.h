#pragma once

#include <array>
#include <limits>
#include <optional>

#include "graph/fields.h"
#include "kernels/recurrent/recurrent_cell.h"

namespace tenrec {

TENREC_FIELDS(kernels::GateActivation, kind, alpha, beta)

// RNN, GRU and LSTM, with ONNX's inputs and outputs and with time as the first axis.
struct Recurrent {
  enum Input : uint8_t { kX, kInputWeights, kStateWeights, kBias, kLengths, kInitialH, kInitialC, kPeepholes };
  enum Output : uint8_t { kY, kFinalH, kFinalC };
  enum class Direction : uint8_t { Forward, Reverse, Both };
  // ONNX's f, g and h, as far as the cell has them.
  using Activations = std::array<kernels::GateActivation, 3>;

  size_t directions() const { return direction == Direction::Both ? 2 : 1; }

  kernels::CellKind cell = kernels::CellKind::Rnn;
  Direction direction = Direction::Forward;
  std::optional<int64_t> hidden_size;      // If the model states it. The weights have it too.
  std::array<Activations, 2> activations;  // For each direction.
  float clip = std::numeric_limits<float>::infinity();
  bool input_forget = false;
  bool linear_before_reset = false;
};
TENREC_FIELDS(Recurrent, cell, direction, hidden_size, activations, clip, input_forget, linear_before_reset)

}  // namespace tenrec
