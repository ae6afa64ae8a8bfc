#include "onnx/import/operators/recurrence.h"

#include <algorithm>

namespace tenrec {
namespace {

using kernels::CellKind;
using kernels::GateActivation;

struct NamedActivation {
  std::string_view name;
  int parameter_count;
  GateActivation defaults;
};

using enum GateActivation::Kind;
constexpr NamedActivation kActivations[] = {
    {"sigmoid", 0, {Sigmoid}},
    {"tanh", 0, {Tanh}},
    {"relu", 0, {Relu}},
    {"softsign", 0, {Softsign}},
    {"softplus", 0, {Softplus}},
    {"leakyrelu", 1, {LeakyRelu, 0.01F}},
    {"thresholdedrelu", 1, {ThresholdedRelu, 1}},
    {"elu", 1, {Elu, 1}},
    {"affine", 2, {Affine, 1, 0}},
    {"scaledtanh", 2, {ScaledTanh, 1, 1}},
    {"hardsigmoid", 2, {HardSigmoid, 0.2F, 0.5F}},
};

// Exporters differ in how they capitalise the names.
const NamedActivation& activation_named(std::string_view name) {
  for (const NamedActivation& known : kActivations) {
    const auto same_letter = [](char given, char lower) { return (given | 0x20) == lower; };
    if (std::equal(name.begin(), name.end(), known.name.begin(), known.name.end(), same_letter)) return known;
  }
  fail(ErrorCode::Unsupported, "the activation \"{}\" is not supported", name);
}

// The lists of alphas and betas have entries only for the activations that take one.
void read_gate_activations(const Attributes& attributes, Recurrent& layer) {
  const size_t directions = layer.directions();
  const std::span<const std::string> names = attributes.strings("activations");
  std::span<const float> alphas = attributes.floats("activation_alpha");
  std::span<const float> betas = attributes.floats("activation_beta");
  if (names.empty()) return;
  const size_t count = layer.cell == CellKind::Lstm ? 3 : layer.cell == CellKind::Gru ? 2 : 1;
  require(names.size() == count * directions || names.size() == count * 2, "it has {} activations, but needs {}",
          names.size(), count * directions);
  const auto take = [](std::span<const float>& list, float& parameter) {
    if (list.empty()) return;
    parameter = list.front();
    list = list.subspan(1);
  };
  for (size_t index = 0; index < names.size(); ++index) {
    const NamedActivation& named = activation_named(names[index]);
    GateActivation& activation = layer.activations[index / count][index % count];
    activation = named.defaults;
    if (named.parameter_count > 0) take(alphas, activation.alpha);
    if (named.parameter_count > 1) take(betas, activation.beta);
  }
}

}  // namespace

Recurrent read_recurrence(const Attributes& attributes, CellKind cell) {
  const Recurrent::Activations usual{{{cell == CellKind::Rnn ? Tanh : Sigmoid}, {Tanh}, {Tanh}}};
  const size_t direction = attributes.choice("direction", {"forward", "reverse", "bidirectional"});
  Recurrent layer{
      .cell = cell, .direction = static_cast<Recurrent::Direction>(direction), .activations = {usual, usual}};
  read_gate_activations(attributes, layer);
  return layer;
}

}  // namespace tenrec
