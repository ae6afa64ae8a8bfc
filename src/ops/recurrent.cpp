// RNN, GRU and LSTM, with ONNX's inputs and outputs and with time as the first axis.
#include "kernels/recurrent.h"

#include <algorithm>

#include "base/buffer.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::CellKind;
using kernels::GateActivation;
using kernels::RecurrentLayer;

enum Input : uint8_t { kX, kInputWeights, kStateWeights, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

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
void read_activations(const Attributes& attributes, RecurrentLayer& layer) {
  const std::span<const std::string> names = attributes.strings("activations");
  if (names.empty()) return;
  const size_t count = layer.cells[0].kind == CellKind::Lstm ? 3 : layer.cells[0].kind == CellKind::Gru ? 2 : 1;
  require(names.size() == count * layer.directions || names.size() == count * 2, "it has {} activations, but needs {}",
          names.size(), count * layer.directions);
  std::span<const float> alphas = attributes.floats("activation_alpha");
  std::span<const float> betas = attributes.floats("activation_beta");
  const auto take = [](std::span<const float>& list, float& parameter) {
    if (list.empty()) return;
    parameter = list.front();
    list = list.subspan(1);
  };
  for (size_t index = 0; index < names.size(); ++index) {
    const NamedActivation& named = activation_named(names[index]);
    GateActivation& activation = layer.cells[index / count].activations[index % count];
    activation = named.defaults;
    if (named.parameter_count > 0) take(alphas, activation.alpha);
    if (named.parameter_count > 1) take(betas, activation.beta);
  }
}

RecurrentLayer layer_of(const Node& node, size_t input_size, size_t hidden) {
  const Attributes& attributes = node.attributes;
  const std::string_view op = node.definition->name;
  const CellKind kind = op == "LSTM" ? CellKind::Lstm : op == "GRU" ? CellKind::Gru : CellKind::Rnn;
  kernels::Cell cell{.kind = kind,
                     .hidden = hidden,
                     .activations = {{{kind == CellKind::Rnn ? Tanh : Sigmoid}, {Tanh}, {Tanh}}},
                     .input_forget = attributes.flag("input_forget"),
                     .linear_before_reset = attributes.flag("linear_before_reset")};
  cell.clip = attributes.real("clip", cell.clip);
  require(cell.clip > 0, "clip is {}, but must be positive", cell.clip);
  const size_t direction = attributes.choice("direction", {"forward", "reverse", "bidirectional"});
  RecurrentLayer layer{.cells = {cell, cell},
                       .directions = direction == 2 ? 2U : 1U,
                       .reverse = direction == 1,
                       .input_size = input_size};
  read_activations(attributes, layer);
  return layer;
}

void require_dims(const ShapeContext& context, Input input, const char* name, const Dims& expected) {
  if (!context.has(input) || !context.has_rank(input)) return;
  const Dims& dims = context.dims(input);
  require(!conflicts(dims, expected), "{} has the shape {}, but must have {}", name, dims, expected);
}

void infer_recurrent(ShapeContext& context) {
  for (const Input input : {kX, kInputWeights, kStateWeights, kBias, kInitialH, kInitialC, kPeepholes}) {
    context.require_float32(input);
  }
  require(context.has(kInputWeights) && context.has(kStateWeights), "it needs both W and R");
  require(!context.has(kLengths) || context.type(kLengths) == ElementType::Int32, "sequence_lens must be int32");
  const RecurrentLayer layer = layer_of(context.node, 0, 0);
  const Dims x = context.has_rank(kX) ? context.dims(kX) : unknown_dims(3);
  const Dims r = context.has_rank(kStateWeights) ? context.dims(kStateWeights) : unknown_dims(3);
  require(x.size() == 3 && r.size() == 3, "X and R must have rank 3, but have the shapes {} and {}", x, r);

  const Dim directions = static_cast<int64_t>(layer.directions);
  const Dim hidden = context.attributes.has("hidden_size") ? context.attributes.integer("hidden_size") : r[2];
  const Dim width = hidden * static_cast<int64_t>(gate_count(layer.cells[0].kind));
  const Dims state{directions, x[1], hidden};
  require_dims(context, kInputWeights, "W", {directions, width, x[2]});
  require_dims(context, kStateWeights, "R", {directions, width, hidden});
  require_dims(context, kBias, "B", {directions, width * 2});
  require_dims(context, kLengths, "sequence_lens", {x[1]});
  require_dims(context, kInitialH, "initial_h", state);
  require_dims(context, kInitialC, "initial_c", state);
  require_dims(context, kPeepholes, "P", {directions, hidden * 3});
  context.set_dims(0, {x[0], directions, x[1], hidden});
  context.set_dims(1, state);
  context.set_dims(2, state);
}

struct PackedWeights : Packed {
  Buffer weights;
};

void pack_recurrent(PackContext& context) {
  if (!context.is_constant(kInputWeights) || !context.is_constant(kStateWeights)) return;
  const Tensor w = context.consume(kInputWeights).loaded();
  const Tensor r = context.consume(kStateWeights).loaded();
  const RecurrentLayer layer = layer_of(context.node, w.dim(2), r.dim(2));
  auto packed = std::make_unique<PackedWeights>();
  packed->weights = Buffer(kernels::packed_weights_bytes(layer));
  kernels::pack_weights(layer, w.as<float>(), r.as<float>(), packed->weights.as<float>());
  context.result = std::move(packed);
}

Step prepare_recurrent(StepContext& context) {
  const size_t steps = context.input(kX).dim(0);
  const size_t batch = context.input(kX).dim(1);
  const RecurrentLayer layer = layer_of(context.node, context.input(kX).dim(2), context.output().dim(3));
  const kernels::RecurrentPlan plan(layer, steps, batch);
  context.request_scratch(plan.scratch_bytes());
  const auto* packed = context.packed<PackedWeights>();
  const size_t packing_offset = packed == nullptr ? context.request_scratch(kernels::packed_weights_bytes(layer)) : 0;

  return [=, lstm = layer.cells[0].kind == CellKind::Lstm](const Operands& io) {
    const auto* lengths = io.in<int32_t>(kLengths);
    for (const int32_t length : std::span(lengths, lengths == nullptr ? 0 : batch)) {
      if (static_cast<size_t>(length) > steps) {
        fail(ErrorCode::InvalidInput, "sequence_lens holds {}, but the sequence has {} steps", length, steps);
      }
    }
    auto* weights =
        reinterpret_cast<float*>(packed == nullptr ? io.scratch() + packing_offset : packed->weights.data());
    if (packed == nullptr)
      kernels::pack_weights(layer, io.in<float>(kInputWeights), io.in<float>(kStateWeights), weights);
    plan.run({.x = io.in<float>(kX),
              .packed_weights = weights,
              .bias = io.in<float>(kBias),
              .lengths = lengths,
              .initial_h = io.in<float>(kInitialH),
              .initial_c = io.in<float>(kInitialC),
              .peepholes = io.in<float>(kPeepholes),
              .y = io.out<float>(),
              .final_h = io.out<float>(1),
              .final_c = lstm ? io.out<float>(2) : nullptr},
             io.scratch<float>());
  };
}

constexpr OpDef recurrent(std::string_view name) {
  return {.name = name, .infer = infer_recurrent, .pack = pack_recurrent, .prepare = prepare_recurrent};
}

constexpr OpDef kOps[] = {recurrent("RNN"), recurrent("GRU"), recurrent("LSTM")};

}  // namespace

std::span<const OpDef> recurrent_ops() { return kOps; }

}  // namespace tenrec
