#include "ops/recurrent.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Recurrent::Input;
using enum Recurrent::Output;

void require_dims(const ShapeContext& context, size_t input, const char* name, const Dims& expected) {
  if (!context.has(input) || !context.has_rank(input)) return;
  const Dims& dims = context.dims(input);
  require(!conflicts(dims, expected), "{} has the shape {}, but must have {}", name, dims, expected);
}

void infer_recurrent(ShapeContext& context) {
  for (const size_t input : {kX, kInputWeights, kStateWeights, kBias, kInitialH, kInitialC, kPeepholes}) {
    context.require_float32(input);
  }
  require(context.has(kInputWeights) && context.has(kStateWeights), "it needs both W and R");
  require(!context.has(kLengths) || context.type(kLengths) == ElementType::Int32, "sequence_lens must be int32");
  const auto& layer = context.node.as<Recurrent>();
  require(layer.clip > 0, "clip is {}, but must be positive", layer.clip);
  const Dims x = context.has_rank(kX) ? context.dims(kX) : context.unknown_dims(3);
  const Dims r = context.has_rank(kStateWeights) ? context.dims(kStateWeights) : context.unknown_dims(3);
  require(x.size() == 3 && r.size() == 3, "X and R must have rank 3, but have the shapes {} and {}", x, r);

  const Dim directions = static_cast<int64_t>(layer.directions());
  const Dim hidden = layer.hidden_size ? *layer.hidden_size : r[2];
  const Dim width = hidden * static_cast<int64_t>(gate_count(layer.cell));
  const Dims state{directions, x[1], hidden};
  require_dims(context, kInputWeights, "W", {directions, width, x[2]});
  require_dims(context, kStateWeights, "R", {directions, width, hidden});
  require_dims(context, kBias, "B", {directions, width * 2});
  require_dims(context, kLengths, "sequence_lens", {x[1]});
  require_dims(context, kInitialH, "initial_h", state);
  require_dims(context, kInitialC, "initial_c", state);
  require_dims(context, kPeepholes, "P", {directions, hidden * 3});
  context.set_dims(kY, {x[0], directions, x[1], hidden});
  context.set_dims(kFinalH, state);
  context.set_dims(kFinalC, state);
}

constexpr OpDef kOps[] = {
    {.name = "RNN", .parameters = &kParameterType<Recurrent>, .infer = infer_recurrent},
    {.name = "GRU", .parameters = &kParameterType<Recurrent>, .infer = infer_recurrent},
    {.name = "LSTM", .parameters = &kParameterType<Recurrent>, .infer = infer_recurrent},
};

}  // namespace

std::span<const OpDef> recurrent_ops() { return kOps; }

}  // namespace tenrec
