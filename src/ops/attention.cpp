#include "kernels/attention.h"

#include "ops/registry.h"

// Attention(q [B, Sq, H, D], k [B, Sk, Hkv, D], v [B, Sk, Hkv, Dv], mask?) -> [B, Sq, H, Dv], or with `heads_first`
// all four as [B, H, S, D]. The mask is added to the scaled scores, [B, H, Sq, Sk], and either may broadcast the
// other. A batch of one broadcasts too. With `causal`, the last query sees all keys and each one before it a key less.
// With `zero_masked_rows`, a fully masked query gives zeros instead of NaN, and with `zero_nan_rows` so does any query
// whose weights are NaN. With `mask_replaces`, a mask's numbers other than 0 stand in place of the scores.
namespace tenrec {
namespace {

constexpr size_t kRank = 4;
constexpr size_t kMaskInput = 3;

size_t head_axis(const Attributes& attributes) { return attributes.flag("heads_first") ? 1 : 2; }
size_t sequence_axis(const Attributes& attributes) { return 3 - head_axis(attributes); }

void infer_attention(ShapeContext& context) {
  for (size_t input = 0; input <= kMaskInput; ++input) context.require_float32(input);
  context.set_dims(0, unknown_dims(kRank));
  const Dims& q = context.dims(0);
  const Dims& k = context.dims(1);
  const Dims& v = context.dims(2);
  require(q.size() == kRank && k.size() == kRank && v.size() == kRank,
          "queries, keys and values have shapes {}, {} and {}, but must have four axes", q, k, v);
  const size_t head = head_axis(context.attributes);
  const size_t sequence = sequence_axis(context.attributes);
  unify(q.back(), k.back(), "the sizes of a query and a key");
  Dims scores =
      broadcast(Dims{q[0], q[head], q[sequence], k[sequence]}, broadcast(Dims{k[0], 1, 1, 1}, Dims{v[0], 1, 1, 1}));
  if (context.has(kMaskInput)) {
    require(context.rank(kMaskInput) <= kRank, "a mask of shape {} has too many axes", context.dims(kMaskInput));
    scores = broadcast(scores, context.dims(kMaskInput));
  }
  unify(scores.back(), v[sequence], "the numbers of keys and values");
  const Dim heads = scores[1];
  const Dim key_heads = unify(k[head], v[head], "the heads of keys and values");
  if (heads.is_number() && key_heads.is_number() && heads != 0) {
    require(key_heads != 0 && heads.number() % key_heads.number() == 0,
            "{} heads of queries can't share {} heads of keys", heads, key_heads);
  }
  if (head != 1) std::swap(scores[1], scores[2]);
  scores.back() = v.back();
  context.set_dims(0, scores);
}

kernels::Attention::Strides strides_of(const Tensor& tensor, size_t head, size_t row) {
  const Ints strides = broadcast_strides(tensor.shape(), kRank);
  return {.batch = checked_size(strides[0]), .head = checked_size(strides[head]), .row = checked_size(strides[row])};
}

Step prepare_attention(StepContext& context) {
  const size_t head = head_axis(context.attributes);
  const size_t sequence = sequence_axis(context.attributes);
  const Tensor& keys = context.input(1);
  const Tensor& output = context.output();
  kernels::Attention shape{.batches = output.dim(0),
                           .heads = output.dim(head),
                           .heads_per_key = output.dim(head) / keys.dim(head),
                           .queries = output.dim(sequence),
                           .keys = context.input(2).dim(sequence),
                           .key_size = keys.dim(3),
                           .value_size = output.dim(3),
                           .scale = context.attributes.real("scale", 1),
                           .causal = context.attributes.flag("causal"),
                           .zero_masked_rows = context.attributes.flag("zero_masked_rows"),
                           .zero_nan_rows = context.attributes.flag("zero_nan_rows"),
                           .q = strides_of(context.input(0), head, sequence),
                           .k = strides_of(keys, head, sequence),
                           .v = strides_of(context.input(2), head, sequence),
                           .y = strides_of(output, head, sequence)};
  if (context.has(kMaskInput)) {
    const Tensor& mask = context.input(kMaskInput);
    shape.mask = strides_of(mask, 1, 2);
    shape.mask_varies_by_key = mask.rank() > 0 && mask.shape().back() != 1;
    shape.mask_replaces = context.attributes.flag("mask_replaces");
  }
  context.request_scratch(checked_size(kernels::scratch_size(shape), sizeof(float)));
  return [shape](const Operands& io) {
    kernels::attention(shape, io.in<float>(0), io.in<float>(1), io.in<float>(2), io.in<float>(kMaskInput),
                       io.out<float>(), io.scratch<float>());
  };
}

constexpr OpDef kOps[] = {{.name = "Attention", .infer = infer_attention, .prepare = prepare_attention}};

}  // namespace

std::span<const OpDef> attention_ops() { return kOps; }

}  // namespace tenrec
