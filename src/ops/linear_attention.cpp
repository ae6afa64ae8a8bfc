#include "kernels/attention/linear_attention.h"

#include <cstring>

#include "ops/registry.h"

// LinearAttention(q [B, T, Hq, Dk], k [B, T, H, Dk], v [B, T, H, Dv], state? [B, H, Dk, Dv], decay? [B, T, H, Dk or 1],
// beta? [B, T, H or 1]) -> y [B, T, Hq, Dv] and the next state. `decay` is a factor, not its logarithm. The importer
// sees to it that Hq is a multiple of H, and that each operand with an axis of heads has four axes.
namespace tenrec {
namespace {

enum Input : uint8_t { kQueries, kKeys, kValues, kState, kDecay, kBeta };

void require_dims(const ShapeContext& context, Input input, const Dims& expected) {
  context.require_float32(input);
  if (!context.has(input)) return;
  const Dims& dims = context.dims(input);
  bool fits = dims.size() == expected.size();
  for (size_t axis = 0; fits && axis < dims.size(); ++axis) {
    const bool broadcasts = input >= kDecay && axis + 1 == dims.size() && dims[axis] == 1;
    fits = broadcasts || !conflicts(dims[axis], expected[axis]);
  }
  require(fits, "input {} has shape {} by heads, but must have shape {}", static_cast<int>(input), dims, expected);
}

void infer_linear_attention(ShapeContext& context) {
  context.require_float32(kQueries);
  if (context.has(kState)) context.set_type(1, context.type(kState));
  const Dims& q = context.dims(kQueries);
  const Dim heads = context.dims(kValues)[2];
  const Dim width = context.dims(kValues)[3];
  const Dims keys{q[0], q[1], heads, q[3]};
  const Dims state{q[0], heads, q[3], width};
  context.set_dims(0, {q[0], q[1], q[2], width});
  context.set_dims(1, state);
  require_dims(context, kKeys, keys);
  require_dims(context, kValues, {q[0], q[1], heads, width});
  require_dims(context, kState, state);
  require_dims(context, kDecay, keys);
  require_dims(context, kBeta, Dims(keys.slice(0, 3)));
}

Step prepare_linear_attention(StepContext& context) {
  const Tensor& q = context.input(kQueries);
  const Tensor& v = context.input(kValues);
  const kernels::LinearAttention attention{
      .batches = q.dim(0),
      .tokens = q.dim(1),
      .heads = v.dim(2),
      .queries_per_head = q.dim(2) / v.dim(2),
      .key_size = q.dim(3),
      .value_size = v.dim(3),
      .decay_varies_by_row = context.has(kDecay) && context.input(kDecay).dim(3) != 1,
      .beta_varies_by_head = context.has(kBeta) && context.input(kBeta).dim(2) != 1};
  return [attention, state_bytes = context.output(1).bytes()](const Operands& io) {
    if (io.in(kState) != nullptr) {
      std::memcpy(io.out(1), io.in(kState), state_bytes);
    } else {
      std::memset(io.out(1), 0, state_bytes);
    }
    attention.run({.q = io.in<float>(kQueries),
                   .k = io.in<float>(kKeys),
                   .v = io.in<float>(kValues),
                   .decay = io.in<float>(kDecay),
                   .beta = io.in<float>(kBeta),
                   .state = io.out<float>(1),
                   .y = io.out<float>()});
  };
}

constexpr OpDef kOps[] = {
    {.name = "LinearAttention", .infer = infer_linear_attention, .prepare = prepare_linear_attention}};

}  // namespace

std::span<const OpDef> linear_attention_ops() { return kOps; }

}  // namespace tenrec
