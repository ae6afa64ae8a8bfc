// RNN, GRU and LSTM, with ONNX's inputs and outputs and with time as the first axis.
#include "kernels/recurrent/recurrent.h"

#include "base/buffer.h"
#include "ops/gate_activations.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::CellKind;
using kernels::GateActivation;
using kernels::RecurrentLayer;
using enum GateActivation::Kind;

enum Input : uint8_t { kX, kInputWeights, kStateWeights, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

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
  read_gate_activations(attributes, layer.directions, layer.cells);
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
  const Dims x = context.has_rank(kX) ? context.dims(kX) : context.unknown_dims(3);
  const Dims r = context.has_rank(kStateWeights) ? context.dims(kStateWeights) : context.unknown_dims(3);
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
