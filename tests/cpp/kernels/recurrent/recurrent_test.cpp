#include "kernels/recurrent/recurrent.h"

#include <numeric>

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

using enum GateActivation::Kind;
using Floats = GuardedFloats<>;
using Row = std::vector<double>;

double activate(const GateActivation& activation, double x) {
  const auto [kind, alpha, beta] = activation;
  switch (kind) {
    case Sigmoid: return 1 / (1 + std::exp(-x));
    case Tanh: return std::tanh(x);
    case Relu: return std::max(x, 0.0);
    case Softsign: return x / (1 + std::abs(x));
    case Softplus: return std::log1p(std::exp(x));
    case LeakyRelu: return x < 0 ? alpha * x : x;
    case ThresholdedRelu: return x < alpha ? 0 : x;
    case Elu: return x < 0 ? alpha * std::expm1(x) : x;
    case Affine: return alpha * x + beta;
    case ScaledTanh: return alpha * std::tanh(beta * x);
    case HardSigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
  }
  return NAN;
}

// Random operands, and the specification's formulas over them.
struct Problem {
  void step_plainly(size_t direction, const float* input, Row& h, Row& c) {
    const Cell& cell = layer.cells[direction];
    const auto from_input = [&](size_t gate, size_t unit) {
      const size_t column = gate * hidden + unit;
      const float* weights = &w[(direction * width + column) * layer.input_size];
      return std::inner_product(input, input + layer.input_size, weights,
                                full ? bias[2 * direction * width + column] : 0.0);
    };
    const auto from_state = [&](size_t gate, size_t unit, const Row& state) {
      const size_t column = gate * hidden + unit;
      const float* weights = &r[(direction * width + column) * hidden];
      return std::inner_product(state.begin(), state.end(), weights,
                                full ? bias[(2 * direction + 1) * width + column] : 0.0);
    };
    const Row old = h;
    const auto sum = [&](size_t gate, size_t unit) { return from_input(gate, unit) + from_state(gate, unit, old); };
    const auto clipped = [&](size_t which, double value) {
      return activate(cell.activations[which], std::clamp<double>(value, -cell.clip, cell.clip));
    };
    Row reset = old;
    for (size_t unit = 0; unit < hidden && cell.kind == CellKind::Gru; ++unit) reset[unit] *= clipped(0, sum(1, unit));

    for (size_t unit = 0; unit < hidden; ++unit) {
      if (cell.kind == CellKind::Rnn) {
        h[unit] = clipped(0, sum(0, unit));
      } else if (cell.kind == CellKind::Gru) {
        const double recurrent =
            cell.linear_before_reset ? clipped(0, sum(1, unit)) * from_state(2, unit, old) : from_state(2, unit, reset);
        h[unit] = std::lerp(clipped(1, from_input(2, unit) + recurrent), old[unit], clipped(0, sum(0, unit)));
      } else {
        const auto gate = [&](size_t index) {
          return clipped(0,
                         sum(index, unit) + (peeps ? peepholes[(3 * direction + index) * hidden + unit] * c[unit] : 0));
        };
        c[unit] = (cell.input_forget ? 1 - gate(0) : gate(2)) * c[unit] + gate(0) * clipped(1, sum(3, unit));
        h[unit] = gate(1) * activate(cell.activations[2], c[unit]);
      }
    }
  }

  void check() {
    Row expected_y(steps * states);
    Row expected_h;
    Row expected_c;
    for (size_t line = 0; line < layer.directions * batch; ++line) {
      const size_t length = lengths.empty() ? steps : lengths[line % batch];
      const auto start = [&](Floats& state) {
        return full && length > 0 ? Row(&state[line * hidden], &state[(line + 1) * hidden]) : Row(hidden);
      };
      Row h = start(initial_h);
      Row c = start(initial_c);
      for (size_t taken = 0; taken < length; ++taken) {
        const size_t time = layer.reverse || line >= batch ? length - 1 - taken : taken;
        step_plainly(line / batch, &x[(time * batch + line % batch) * layer.input_size], h, c);
        std::copy(h.begin(), h.end(), &expected_y[time * states + line * hidden]);
      }
      expected_h.insert(expected_h.end(), h.begin(), h.end());
      expected_c.insert(expected_c.end(), c.begin(), c.end());
    }

    const Buffer packed(packed_weights_bytes(layer));
    pack_weights(layer, w.data(), r.data(), packed.as<float>());
    const RecurrentPlan plan(layer, steps, batch);
    const Buffer scratch(plan.scratch_bytes());
    Floats y(expected_y.size());
    Floats final_h(states);
    Floats final_c(states);
    const bool lstm = layer.cells[0].kind == CellKind::Lstm;
    plan.run({.x = x.data(),
              .packed_weights = packed.as<float>(),
              .bias = full ? bias.data() : nullptr,
              .lengths = lengths.empty() ? nullptr : lengths.data(),
              .initial_h = full ? initial_h.data() : nullptr,
              .initial_c = full ? initial_c.data() : nullptr,
              .peepholes = peeps ? peepholes.data() : nullptr,
              .y = y.data(),
              .final_h = final_h.data(),
              .final_c = lstm ? final_c.data() : nullptr},
             scratch.as<float>());
    y.check(expected_y, 1e-5);
    final_h.check(expected_h, 1e-5);
    if (lstm) final_c.check(expected_c, 1e-5);
  }

  RecurrentLayer layer;
  size_t steps = 3;
  size_t batch = 2;
  bool full = true;  // Whether it has a bias and initial states.
  bool peeps = false;
  std::vector<int32_t> lengths{};

  size_t hidden = layer.cells[0].hidden;
  size_t width = gate_count(layer.cells[0].kind) * hidden;
  size_t states = layer.directions * batch * hidden;
  Floats x = Floats::random(steps * batch * layer.input_size);
  Floats w = Floats::random(layer.directions * width * layer.input_size, 0.4F);
  Floats r = Floats::random(layer.directions * width * hidden, 0.3F);
  Floats bias = Floats::random(layer.directions * 2 * width, 0.4F);
  Floats initial_h = Floats::random(states);
  Floats initial_c = Floats::random(states);
  Floats peepholes = Floats::random(layer.directions * 3 * hidden);
};

// Every kind of cell, both ways.
std::vector<RecurrentLayer> layers(size_t hidden) {
  std::vector<RecurrentLayer> result;
  for (const CellKind kind : {CellKind::Rnn, CellKind::Gru, CellKind::Lstm}) {
    for (const bool variant : {false, true}) {
      const Cell cell{.kind = kind,
                      .hidden = hidden,
                      .activations = {{{Sigmoid}, {Tanh}, {Tanh}}},
                      .input_forget = variant,
                      .linear_before_reset = variant};
      result.push_back({.cells = {cell, cell}, .directions = 2, .input_size = 5});
    }
  }
  return result;
}

TEST_CASE("recurrent layers follow their formulas at every hidden size") {
  for (size_t hidden = 1; hidden <= 17; ++hidden) {
    for (const RecurrentLayer& layer : layers(hidden))
      Problem{.layer = layer, .batch = 1 + hidden % 5, .full = hidden % 3 != 0}.check();
  }
}

TEST_CASE("a long sequence carries its state across chunks, in either direction") {
  for (RecurrentLayer& layer : layers(3)) {
    Problem{.layer = layer, .steps = 101}.check();
    layer.directions = 1;
    layer.reverse = true;
    Problem{.layer = layer, .steps = 101, .batch = 1}.check();
  }
}

TEST_CASE("a step that is large enough to share gives the same result") {
  Problem{.layer = layers(40).back(), .steps = 2, .batch = 23}.check();
}

TEST_CASE("a row of the batch stops at its own length") {
  for (const RecurrentLayer& layer : layers(6))
    Problem{.layer = layer, .steps = 4, .batch = 4, .lengths = {2, 4, 0, 1}}.check();
}

TEST_CASE("each direction has its own activations, with clipping and peepholes") {
  for (int kind = 0; kind <= static_cast<int>(HardSigmoid); ++kind) {
    for (RecurrentLayer& layer : layers(5)) {
      const GateActivation activation{static_cast<GateActivation::Kind>(kind), 0.3F, 0.4F};
      layer.cells[1].activations[0] = layer.cells[1].activations[kind % 3] = activation;
      if (kind % 2 == 0) layer.cells[0].clip = layer.cells[1].clip = 0.7F;
      Problem{.layer = layer, .peeps = kind % 4 < 2}.check();
    }
  }
}

}  // namespace
}  // namespace tenrec::kernels
