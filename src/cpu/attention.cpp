#include <algorithm>

#include "cpu/operators.h"
#include "kernels/attention/attention.h"
#include "ops/attention.h"

namespace tenrec {
namespace {

using enum Attention::Input;

constexpr size_t kRank = Attention::kRank;

// A tensor's sizes and strides, in the order of batch, head and row.
struct Operand {
  Operand(const Tensor& tensor, const Ints& layout) {
    const Ints all = broadcast_strides(tensor.shape(), kRank);
    strides = {checked_size(all[layout[0]]), checked_size(all[layout[1]]), checked_size(all[layout[2]])};
    for (size_t axis = 0; axis < kRank; ++axis) {
      const size_t place = layout[axis] + tensor.rank();
      sizes[axis] = place < kRank ? 1 : tensor.dim(place - kRank);
    }
  }

  kernels::Attention::Strides strides;
  size_t sizes[kRank];
};

Step prepare_attention(StepContext& context) {
  const auto& attention = context.node.as<Attention>();
  const auto operand = [&](size_t input) { return Operand(context.input(input), attention.layout(input)); };
  const Operand k = operand(kKeys);
  const Operand v = operand(kValues);
  const Operand y(context.output(), attention.layout(Attention::kResult));
  kernels::Attention shape{.batches = y.sizes[0],
                           .heads = y.sizes[1],
                           .heads_per_key = y.sizes[1] / k.sizes[1],
                           .queries = y.sizes[2],
                           .keys = v.sizes[2],
                           .key_size = k.sizes[3],
                           .value_size = y.sizes[3],
                           .scale = attention.scale,
                           .cap = attention.cap,
                           .causal = attention.causal,
                           .window = attention.window,
                           .zero_masked_rows = attention.zero_masked_rows,
                           .zero_nan_rows = attention.zero_nan_rows,
                           .q = operand(kQueries).strides,
                           .k = k.strides,
                           .v = v.strides,
                           .y = y.strides};
  size_t usable = shape.keys;
  if (context.has(kMask)) {
    const Operand mask(context.input(kMask), axis_range(0, kRank));
    shape.mask = mask.strides;
    shape.mask_varies_by_key = mask.sizes[3] != 1;
    shape.mask_replaces = attention.mask_replaces;
    if (shape.mask_varies_by_key) usable = std::min(usable, mask.sizes[3]);
  }
  context.request_scratch(checked_size(kernels::scratch_size(shape), sizeof(float)));
  return [shape, usable](const Operands& io) {
    const auto* lengths = io.in<int64_t>(kLengths);
    for (size_t batch = 0; batch < shape.batches; ++batch) {
      const int64_t length = lengths != nullptr ? lengths[batch] : static_cast<int64_t>(shape.keys);
      if (static_cast<uint64_t>(length) > usable) {
        fail(ErrorCode::InvalidInput, "a sequence is {} long, but the keys and their mask cover {}", length, usable);
      }
    }
    kernels::attention(shape,
                       {.q = io.in<float>(kQueries),
                        .k = io.in<float>(kKeys),
                        .v = io.in<float>(kValues),
                        .mask = io.in<float>(kMask),
                        .lengths = lengths,
                        .sinks = io.in<float>(kSinks),
                        .y = io.out<float>()},
                       io.scratch<float>());
  };
}

constexpr CpuOp kOps[] = {{.name = "Attention", .prepare = prepare_attention}};

}  // namespace

std::span<const CpuOp> cpu_attention_ops() { return kOps; }

}  // namespace tenrec
