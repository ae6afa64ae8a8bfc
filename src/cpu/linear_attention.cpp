#include <cstring>

#include "cpu/operators.h"
#include "kernels/attention/linear_attention.h"
#include "ops/linear_attention.h"

namespace tenrec {
namespace {

using enum LinearAttention::Input;
using enum LinearAttention::Output;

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
  return [attention, state_bytes = context.output(kNextState).bytes()](const Operands& io) {
    if (io.in(kState) != nullptr) {
      std::memcpy(io.out(kNextState), io.in(kState), state_bytes);
    } else {
      std::memset(io.out(kNextState), 0, state_bytes);
    }
    attention.run({.q = io.in<float>(kQueries),
                   .k = io.in<float>(kKeys),
                   .v = io.in<float>(kValues),
                   .decay = io.in<float>(kDecay),
                   .beta = io.in<float>(kBeta),
                   .state = io.out<float>(kNextState),
                   .y = io.out<float>(kResult)});
  };
}

constexpr CpuOp kOps[] = {{.name = "LinearAttention", .prepare = prepare_linear_attention}};

}  // namespace

std::span<const CpuOp> cpu_linear_attention_ops() { return kOps; }

}  // namespace tenrec
