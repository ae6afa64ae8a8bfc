#include "ops/attention.h"

#include "kernels/attention/attention.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using Slot = AttentionSlot;

constexpr size_t kRank = 4;

void infer_attention(ShapeContext& context) {
  for (size_t input = 0; input <= Slot::kSinks; ++input) {
    if (input != Slot::kLengths) context.require_float32(input);
  }
  context.set_dims(0, context.unknown_dims(kRank));
  const auto operand = [&](size_t input) {
    require(context.rank(input) == kRank, "queries, keys and values must have four axes, not the shape {}",
            context.dims(input));
    return permuted(context.dims(input), attention_layout(context.attributes, input));
  };
  const Dims q = operand(Slot::kQueries);
  const Dims k = operand(Slot::kKeys);
  const Dims v = operand(Slot::kValues);
  unify(q[3], k[3], "the sizes of a query and a key");
  Dims scores = broadcast(Dims{q[0], q[1], q[2], k[2]}, broadcast(Dims{k[0], 1, 1, 1}, Dims{v[0], 1, 1, 1}));
  if (context.has(Slot::kMask)) {
    Dims mask = context.dims(Slot::kMask);
    require(mask.size() <= kRank, "a mask of shape {} has too many axes", mask);
    if (context.attributes.flag("crop_mask") && !mask.empty()) mask.back() = 1;
    scores = broadcast(scores, mask);
  }
  unify(scores[3], v[2], "the numbers of keys and values");
  const Dim heads = scores[1];
  const Dim key_heads = unify(k[1], v[1], "the heads of keys and values");
  if (heads.is_number() && key_heads.is_number() && heads != 0) {
    require(key_heads != 0 && heads.number() % key_heads.number() == 0,
            "{} heads of queries can't share {} heads of keys", heads, key_heads);
  }
  scores[3] = v[3];
  context.set_dims(0, permuted(scores, inverse_permutation(attention_layout(context.attributes, kAttentionResult))));
  if (context.has(Slot::kLengths)) {
    unify(product(context.dims(Slot::kLengths)), scores[0], "the numbers of lengths and of sequences");
  }
  if (context.has(Slot::kSinks)) unify(product(context.dims(Slot::kSinks)), heads, "the numbers of sinks and of heads");
}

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
  const Attributes& attributes = context.attributes;
  const auto operand = [&](size_t input) { return Operand(context.input(input), attention_layout(attributes, input)); };
  const Operand k = operand(Slot::kKeys);
  const Operand v = operand(Slot::kValues);
  const Operand y(context.output(), attention_layout(attributes, kAttentionResult));
  kernels::Attention shape{.batches = y.sizes[0],
                           .heads = y.sizes[1],
                           .heads_per_key = y.sizes[1] / k.sizes[1],
                           .queries = y.sizes[2],
                           .keys = v.sizes[2],
                           .key_size = k.sizes[3],
                           .value_size = y.sizes[3],
                           .scale = attributes.real("scale", 1),
                           .cap = attributes.real("cap", 0),
                           .causal = attributes.flag("causal"),
                           .window = checked_size(attributes.integer("window", 0)),
                           .zero_masked_rows = attributes.flag("zero_masked_rows"),
                           .zero_nan_rows = attributes.flag("zero_nan_rows"),
                           .q = operand(Slot::kQueries).strides,
                           .k = k.strides,
                           .v = v.strides,
                           .y = y.strides};
  size_t usable = shape.keys;
  if (context.has(Slot::kMask)) {
    const Operand mask(context.input(Slot::kMask), axis_range(0, kRank));
    shape.mask = mask.strides;
    shape.mask_varies_by_key = mask.sizes[3] != 1;
    shape.mask_replaces = attributes.flag("mask_replaces");
    if (shape.mask_varies_by_key) usable = std::min(usable, mask.sizes[3]);
  }
  context.request_scratch(checked_size(kernels::scratch_size(shape), sizeof(float)));
  return [shape, usable](const Operands& io) {
    const auto* lengths = io.in<int64_t>(Slot::kLengths);
    for (size_t batch = 0; batch < shape.batches; ++batch) {
      const int64_t length = lengths != nullptr ? lengths[batch] : static_cast<int64_t>(shape.keys);
      if (static_cast<uint64_t>(length) > usable) {
        fail(ErrorCode::InvalidInput, "a sequence is {} long, but the keys and their mask cover {}", length, usable);
      }
    }
    kernels::attention(shape,
                       {.q = io.in<float>(Slot::kQueries),
                        .k = io.in<float>(Slot::kKeys),
                        .v = io.in<float>(Slot::kValues),
                        .mask = io.in<float>(Slot::kMask),
                        .lengths = lengths,
                        .sinks = io.in<float>(Slot::kSinks),
                        .y = io.out<float>()},
                       io.scratch<float>());
  };
}

constexpr OpDef kOps[] = {{.name = "Attention", .infer = infer_attention, .prepare = prepare_attention}};

}  // namespace

Ints attention_layout(const Attributes& attributes, size_t operand) {
  const Ints& layout = attributes.ints(kAttentionLayouts[operand]);
  return layout.empty() ? axis_range(0, kRank) : layout;
}

std::span<const OpDef> attention_ops() { return kOps; }

}  // namespace tenrec
