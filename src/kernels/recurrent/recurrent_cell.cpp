#include "kernels/recurrent/recurrent_cell.h"

#include "kernels/simd/simd_math.h"

namespace tenrec::kernels {
namespace {

using Kind = GateActivation::Kind;

[[gnu::noinline]] F32x4 activate(const GateActivation& activation, F32x4 x, float clip) {
  const F32x4 alpha = splat(activation.alpha);
  const F32x4 beta = splat(activation.beta);
  x = at_most(at_least(x, splat(-clip)), splat(clip));
  switch (activation.kind) {
    case Kind::Sigmoid: return sigmoid(x);
    case Kind::Tanh: return tanh(x);
    case Kind::Relu: return at_least(x, splat(0));
    case Kind::Softsign: return x / (absolute(x) + 1);
    case Kind::Softplus: return softplus(x);
    case Kind::LeakyRelu: return x < 0 ? alpha * x : x;
    case Kind::ThresholdedRelu: return x < alpha ? splat(0) : x;
    case Kind::Elu: return x < 0 ? alpha * exp_minus_one(x) : x;
    case Kind::Affine: return alpha * x + beta;
    case Kind::ScaledTanh: return alpha * tanh(beta * x);
    case Kind::HardSigmoid: return clamp<0.0f, 1.0f>(alpha * x + beta);
  }
  return x;
}

// Four units of one row. Nearly all models have the default cell, which `kDefault` compiles without any choices.
template <bool kDefault>
struct Units {
  TENREC_INLINE F32x4 input(size_t gate) const { return load(from_input + gate * hidden); }
  TENREC_INLINE F32x4 state(size_t gate) const { return load(from_state + gate * hidden); }
  TENREC_INLINE F32x4 sum(size_t gate) const { return input(gate) + state(gate); }
  TENREC_INLINE F32x4 peeping_sum(size_t gate, F32x4 c) const {
    return kDefault || peepholes == nullptr ? sum(gate) : sum(gate) + load(peepholes + gate * hidden + first) * c;
  }

  TENREC_INLINE F32x4 f(F32x4 x) const { return kDefault ? sigmoid(x) : activate(cell.activations[0], x, cell.clip); }
  TENREC_INLINE F32x4 g(F32x4 x) const { return kDefault ? tanh(x) : activate(cell.activations[1], x, cell.clip); }
  // Only gates are clipped, not the cell's state.
  TENREC_INLINE F32x4 h(F32x4 x) const { return kDefault ? tanh(x) : activate(cell.activations[2], x, kInfinity); }

  TENREC_INLINE F32x4 lstm_state(F32x4 old_c) const {
    const F32x4 input_gate = f(peeping_sum(0, old_c));
    const F32x4 forget_gate = !kDefault && cell.input_forget ? 1 - input_gate : f(peeping_sum(2, old_c));
    return without_subnormals(multiply_add(forget_gate, old_c, input_gate * g(sum(3))));
  }

  TENREC_INLINE F32x4 lstm(F32x4 c) const { return f(peeping_sum(1, c)) * h(c); }

  TENREC_INLINE F32x4 gru(F32x4 old_h) const {
    const F32x4 candidate = g(cell.linear_before_reset ? multiply_add(f(sum(1)), state(2), input(2)) : sum(2));
    const F32x4 update_gate = f(sum(0));
    return multiply_add(constant<1.0f>() - update_gate, candidate, update_gate * old_h);
  }

  // A state that decays would linger among the subnormals, where x86 multiplies many times more slowly.
  TENREC_INLINE static F32x4 without_subnormals(F32x4 x) {
    return std::bit_cast<F32x4>(std::bit_cast<I32x4>(x) & ~(absolute(x) < constant<1e-30f>()));
  }

  const Cell& cell;
  size_t hidden;
  size_t first;
  const float* from_input;
  const float* from_state;
  const float* peepholes;
};

// Calls `body(units, offset in the state, offset in y)` for every four units.
template <bool kDefault, class Body>
TENREC_INLINE void for_each_units(const Cell& cell, const CellStep& step, Body body) {
  const size_t hidden = cell.hidden;
  const size_t width = gate_count(cell.kind) * hidden;
  for (size_t row = 0; row < step.rows; ++row) {
    for (size_t first = 0; first < hidden; first += kLanes) {
      body(Units<kDefault>{cell, hidden, first, step.from_input + row * width + first,
                           step.from_state + row * step.from_state_stride + first, step.peepholes},
           row * step.state_stride + first, row * hidden + first);
    }
  }
}

// `kKind` matters only for a default cell.
template <bool kDefault, CellKind kKind = CellKind::Rnn>
[[gnu::noinline]] void run_cell(const Cell& cell, const CellStep& shared_step) {
  const CellStep step = shared_step;
  const CellKind kind = kDefault ? kKind : cell.kind;
  // In one loop, the wait for each new state would be too long for the processor to fill with other units' work.
  if (kind == CellKind::Lstm) {
    for_each_units<kDefault>(cell, step, [&](const Units<kDefault>& units, size_t state_at, size_t) {
      store(step.c + state_at, units.lstm_state(load(step.c + state_at)));
    });
  }
  for_each_units<kDefault>(cell, step, [&](const Units<kDefault>& units, size_t state_at, size_t y_at) {
    const F32x4 h = units.without_subnormals(kind == CellKind::Lstm  ? units.lstm(load(step.c + state_at))
                                             : kind == CellKind::Gru ? units.gru(load(step.h + state_at))
                                                                     : units.f(units.sum(0)));
    store(step.h + state_at, h);
    store_up_to(step.y + y_at, h, units.hidden - units.first);
  });
}

}  // namespace

CellFunction cell_function(const Cell& cell, bool has_peepholes) {
  const auto& [f, g, h] = cell.activations;
  if (f.kind == Kind::Sigmoid && g.kind == Kind::Tanh && cell.clip == kInfinity) {
    if (cell.kind == CellKind::Gru) return run_cell<true, CellKind::Gru>;
    if (cell.kind == CellKind::Lstm && h.kind == Kind::Tanh && !cell.input_forget && !has_peepholes) {
      return run_cell<true, CellKind::Lstm>;
    }
  }
  return run_cell<false>;
}

void reset_gru_state(const Cell& cell, const CellStep& step, float* reset_h) {
  for_each_units<false>(cell, step, [&](const Units<false>& units, size_t state_at, size_t) {
    store(reset_h + state_at, units.f(units.sum(1)) * load(step.h + state_at));
  });
}

}  // namespace tenrec::kernels
