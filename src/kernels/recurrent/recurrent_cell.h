#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace tenrec::kernels {

enum class CellKind : uint8_t { Rnn, Gru, Lstm };

// Gates lie side by side in ONNX's order: z, r, h for a GRU, and i, o, f, c for an LSTM.
constexpr size_t gate_count(CellKind kind) { return kind == CellKind::Lstm ? 4 : kind == CellKind::Gru ? 3 : 1; }

struct GateActivation {
  enum class Kind : uint8_t {
    Sigmoid,
    Tanh,
    Relu,
    Softsign,
    Softplus,
    LeakyRelu,
    ThresholdedRelu,
    Elu,
    Affine,
    ScaledTanh,
    HardSigmoid,
  };

  Kind kind = Kind::Sigmoid;
  float alpha = 0;
  float beta = 0;
};

// What a recurrent layer does between its matrix products.
struct Cell {
  CellKind kind = CellKind::Rnn;
  size_t hidden = 0;
  std::array<GateActivation, 3> activations;  // ONNX's f, g and h, as far as the kind has them.
  float clip = std::numeric_limits<float>::infinity();
  bool input_forget = false;
  bool linear_before_reset = false;
};

// One time step for some consecutive rows of the batch.
struct CellStep {
  size_t rows = 0;
  const float* from_input = nullptr;  // [rows, gates * hidden], with the bias.
  const float* from_state = nullptr;  // Likewise, but with a stride.
  size_t from_state_stride = 0;
  const float* peepholes = nullptr;  // [3 * hidden], or null.
  // The state, which is updated in place. Its rows are padded to whole vectors.
  float* h = nullptr;
  float* c = nullptr;
  size_t state_stride = 0;
  float* y = nullptr;  // Receives the new h, as [rows, hidden].
};

using CellFunction = void (*)(const Cell&, const CellStep&);
CellFunction cell_function(const Cell& cell, bool has_peepholes);

// For a GRU without `linear_before_reset`: writes the reset gate times h, laid out like h. It reads only the first two
// gates of `from_state`.
void reset_gru_state(const Cell& cell, const CellStep& step, float* reset_h);

}  // namespace tenrec::kernels
