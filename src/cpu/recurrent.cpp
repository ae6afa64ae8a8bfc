#include "kernels/recurrent/recurrent.h"
#include "base/buffer.h"
#include "cpu/operators.h"
#include "ops/recurrent.h"

namespace tenrec {
namespace {

using enum Recurrent::Input;
using enum Recurrent::Output;
using kernels::CellKind;
using kernels::RecurrentLayer;

RecurrentLayer layer_of(const Node& node, size_t input_size, size_t hidden) {
  const auto& recurrent = node.as<Recurrent>();
  RecurrentLayer layer{.directions = recurrent.directions(),
                       .reverse = recurrent.direction == Recurrent::Direction::Reverse,
                       .input_size = input_size};
  for (size_t direction = 0; direction < layer.cells.size(); ++direction) {
    layer.cells[direction] = {.kind = recurrent.cell,
                              .hidden = hidden,
                              .activations = recurrent.activations[direction],
                              .clip = recurrent.clip,
                              .input_forget = recurrent.input_forget,
                              .linear_before_reset = recurrent.linear_before_reset};
  }
  return layer;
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
              .y = io.out<float>(kY),
              .final_h = io.out<float>(kFinalH),
              .final_c = lstm ? io.out<float>(kFinalC) : nullptr},
             io.scratch<float>());
  };
}

constexpr CpuOp kOps[] = {
    {.name = "RNN", .pack = pack_recurrent, .prepare = prepare_recurrent},
    {.name = "GRU", .pack = pack_recurrent, .prepare = prepare_recurrent},
    {.name = "LSTM", .pack = pack_recurrent, .prepare = prepare_recurrent},
};

}  // namespace

std::span<const CpuOp> cpu_recurrent_ops() { return kOps; }

}  // namespace tenrec
