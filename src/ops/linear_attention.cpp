#include "ops/linear_attention.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum LinearAttention::Input;
using enum LinearAttention::Output;

void require_dims(const ShapeContext& context, LinearAttention::Input input, const Dims& expected) {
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
  if (context.has(kState)) context.set_type(kNextState, context.type(kState));
  const Dims& q = context.dims(kQueries);
  const Dim heads = context.dims(kValues)[2];
  const Dim width = context.dims(kValues)[3];
  const Dims keys{q[0], q[1], heads, q[3]};
  const Dims state{q[0], heads, q[3], width};
  context.set_dims(kResult, {q[0], q[1], q[2], width});
  context.set_dims(kNextState, state);
  require_dims(context, kKeys, keys);
  require_dims(context, kValues, {q[0], q[1], heads, width});
  require_dims(context, kState, state);
  require_dims(context, kDecay, keys);
  require_dims(context, kBeta, Dims(keys.slice(0, 3)));
}

constexpr OpDef kOps[] = {{.name = "LinearAttention", .infer = infer_linear_attention}};

}  // namespace

std::span<const OpDef> linear_attention_ops() { return kOps; }

}  // namespace tenrec
