#include <cmath>

#include "ops/attention.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "ops/normalization.h"
#include "ops/rotary.h"
#include "passes/rules.h"
#include "passes/spellings.h"

namespace tenrec {
namespace {

// Below this, adding any likely score changes no bit.
constexpr double kOverwhelming = -1e38;

// A choice between the score and a number is a mask of that number and zero, which replaces the score. Where a second
// mask follows, the two can only be added, so the number must overwhelm the score.
Value* mask_of(Match& match) {
  if (match["low"] == nullptr) return match["mask"];
  if (match.number("low") == 0 || (match["mask"] != nullptr && !(match.number("low") < kOverwhelming))) return nullptr;
  const Expr zero = match.scalar(match["low"]->element(), 0);
  const Expr choice = match["keep"] != nullptr ? match.emit("Where", {match["keep"], zero, match["low"]})
                                               : match.emit("Where", {match["drop"], match["low"], zero});
  return match["mask"] == nullptr ? choice : choice + match["mask"];
}

Value* fuse_attention(Match& match) {
  const Node& softmax = match.node("weights");
  const Node& product = match.node("scores");

  double scale = match["scale"] == nullptr ? 1 : match.number("scale");
  Value* q = product.input(MatMul::kInput);
  Value* k = product.input(MatMul::kWeights);
  for (Value** operand : {&q, &k}) {
    if (Value* unscaled = without_scale(**operand, scale)) *operand = unscaled;
  }
  Value* v = match["v"];
  if (!q->has_rank() || !k->has_rank() || !v->has_rank() || !is_plain_matmul(product) || !is_plain_matmul(match.root))
    return nullptr;
  const size_t rank = q->rank();
  if ((rank != 3 && rank != 4) || k->rank() != rank || v->rank() != rank || softmax.output()->rank() != rank)
    return nullptr;
  if (normalize_axis(softmax.as<Softmax>().axis, rank) != rank - 1 || !std::isfinite(scale)) return nullptr;
  if (rank == 4 && (k->dims()[1] != v->dims()[1] || (k->dims()[1] != q->dims()[1] && k->dims()[1] != 1)))
    return nullptr;

  Value* mask = mask_of(match);
  if (match["low"] != nullptr && mask == nullptr) return nullptr;
  if (mask != nullptr && !mask->has_rank()) return nullptr;
  const Attention attention{.scale = static_cast<float>(scale),
                            .zero_nan_rows = match["nan"] != nullptr,
                            .mask_replaces = match["low"] != nullptr && match["mask"] == nullptr};
  if (rank == 4) return match.emit("Attention", {q, match.transpose(k, {0, 1, 3, 2}), v, mask}, attention);
  if (mask != nullptr && mask->rank() == 3) mask = match.unsqueeze(mask, {1});
  const Values inputs{match.unsqueeze(q, {1}), match.unsqueeze(match.transpose(k, {0, 2, 1}), {1}),
                      match.unsqueeze(v, {1}), mask};
  return match.squeeze(match.emit("Attention", inputs, attention), {1});
}

// x * cosines + rotate_half(x) * sines, where rotate_half swaps the halves and negates the one that is then first.
Value* fuse_rotary(Match& match) {
  const Expr x = match["x"];
  const Node& swap = match.node("swapped");
  const std::optional<Columns> low = as_columns(match["low"]);
  const std::optional<Columns> high = as_columns(match["high"]);
  if (!low || !high || x->rank() != 4 || swap.input_count() != 2) return nullptr;
  const Dim size = x->dims().back();
  const Dim half = match["low"]->dims().back();
  if (normalize_axis(swap.as<Concat>().axis, 4) != 3 || !size.is_number() || half * 2 != size || low->start != 0 ||
      high->start != half || match["high"]->dims().back() != half) {
    return nullptr;
  }
  const Dims& table = match["cosines"]->dims();
  if (table.empty() || table.back() != size || table != match["sines"]->dims()) return nullptr;
  return match.emit("Rotary", {x, match["cosines"], match["sines"]}, Rotary{.by_element = true});
}

// PyTorch follows the softmax with a guard that turns the NaN of a fully masked row into zeros. Its IsNaN
// arrives expanded.
#define TENREC_ATTENTION(scores)                                                                            \
  {"MatMul(weights:Softmax(" scores "), v)", fuse_attention}, {                                             \
    "MatMul(Where(nan:Xor(Equal(weights, weights), 1), 0, weights:Softmax(" scores ")), v)", fuse_attention \
  }

constexpr Rule kRules[] = {
    {"Add(Mul(x, cosines), Mul(swapped:Concat(Neg(high:Slice(x)), low:Slice(x)), sines))", fuse_rotary},
    TENREC_ATTENTION("scores:MatMul()"),
    TENREC_ATTENTION("Scale(scores:MatMul(), $scale)"),
    TENREC_ATTENTION("Add(scores:MatMul(), mask)"),
    TENREC_ATTENTION("Add(Scale(scores:MatMul(), $scale), mask)"),
    TENREC_ATTENTION("Where(drop, $low, scores:MatMul())"),
    TENREC_ATTENTION("Where(keep, scores:MatMul(), $low)"),
    TENREC_ATTENTION("Where(drop, $low, Scale(scores:MatMul(), $scale))"),
    TENREC_ATTENTION("Where(keep, Scale(scores:MatMul(), $scale), $low)"),
    TENREC_ATTENTION("Add(Where(keep, Scale(scores:MatMul(), $scale), $low), mask)"),
};

}  // namespace

std::span<const Rule> attention_rules() { return kRules; }

}  // namespace tenrec
