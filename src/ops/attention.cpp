#include "ops/attention.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Attention::Input;

constexpr size_t kRank = Attention::kRank;

void infer_attention(ShapeContext& context) {
  const auto& attention = context.node.as<Attention>();
  for (size_t input = 0; input <= kSinks; ++input) {
    if (input != kLengths) context.require_float32(input);
  }
  context.set_dims(0, context.unknown_dims(kRank));
  const auto operand = [&](size_t input) {
    require(context.rank(input) == kRank, "queries, keys and values must have four axes, not the shape {}",
            context.dims(input));
    return permuted(context.dims(input), attention.layout(input));
  };
  const Dims q = operand(kQueries);
  const Dims k = operand(kKeys);
  const Dims v = operand(kValues);
  unify(q[3], k[3], "the sizes of a query and a key");
  Dims scores = broadcast(Dims{q[0], q[1], q[2], k[2]}, broadcast(Dims{k[0], 1, 1, 1}, Dims{v[0], 1, 1, 1}));
  if (context.has(kMask)) {
    Dims mask = context.dims(kMask);
    require(mask.size() <= kRank, "a mask of shape {} has too many axes", mask);
    if (attention.crops_mask && !mask.empty()) mask.back() = 1;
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
  context.set_dims(0, permuted(scores, inverse_permutation(attention.layout(Attention::kResult))));
  if (context.has(kLengths)) {
    unify(product(context.dims(kLengths)), scores[0], "the numbers of lengths and of sequences");
  }
  if (context.has(kSinks)) unify(product(context.dims(kSinks)), heads, "the numbers of sinks and of heads");
}

constexpr OpDef kOps[] = {{.name = "Attention", .parameters = &kParameterType<Attention>, .infer = infer_attention}};

}  // namespace

std::span<const OpDef> attention_ops() { return kOps; }

Ints Attention::layout(size_t operand) const {
  Ints places;
  for (const uint8_t place : layouts[operand]) places.push_back(place);
  return places;
}

void Attention::set_layout(size_t operand, const Ints& layout) {
  for (size_t axis = 0; axis < kRank; ++axis) layouts[operand][axis] = static_cast<uint8_t>(layout[axis]);
}

}  // namespace tenrec
