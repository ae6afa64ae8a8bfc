#pragma once

#include <limits>
#include <optional>

#include "onnx/import/operators/heads.h"
#include "ops/attention.h"
#include "ops/matmul.h"

namespace tenrec {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// One softmax attention, as an importer puts it together.
struct AttentionParts {
  // `q`, `k` and `v` are [batch, heads, sequence, size]. Without a `scale`, it is the usual one.
  AttentionParts(ImportContext& node, Expr q, Expr k, Expr v, std::optional<float> scale)
      : node(node), q(q), k(k), v(v) {
    for (const Expr x : {q, k, v}) require(!x->has_rank() || x->rank() == 4, "{} has no axis of heads", x->type);
    factor = scale ? node.scalar(storage_type(q->element()), *scale) : default_scale(q);
  }

  void prepend(Expr past_keys, Expr past_values) {
    k = node.concat({past_keys, k}, 2);
    v = node.concat({past_values, v}, 2);
  }

  Expr length(Expr x) const { return node.size_of(x, 2); }
  Expr key_places() const { return positions_along(k, 2); }
  bool has_a_key_for_each_query() const { return (length(q) - length(k))->scalar() == 0; }

  void add_bias(Expr more) { bias = biased(more); }
  Expr as_bias(Expr allowed, double penalty = kMasked) const {
    return where(allowed, number_like(q, 0), number_like(q, penalty));
  }
  // Keeps the keys whose places pass a comparison with `offset` plus the query's index.
  void limit_keys(std::string_view comparison, Expr offset) {
    add_bias(as_bias(apply(comparison, key_places(), with_trailing_axes(positions_along(q, 2), 1) + offset)));
  }

  // These spell out the first steps that the core operator takes, for nodes that give or change their scores.
  Expr for_each_query_head(Expr x) const { return repeat_heads(x, 1, node.size_of(q, 1)); }
  Expr scores() const { return node.emit("MatMul", {q * factor, for_each_query_head(k)}, MatMul{.transpose_b = true}); }
  static Expr capped(Expr scores, float cap) { return cap > 0 ? apply("Tanh", scores / cap) * cap : scores; }
  Expr biased(Expr scores) const { return bias.value == nullptr ? scores : scores + bias; }

  Expr on_core(Attention parameters, Value* lengths = nullptr, Value* sinks = nullptr) const {
    const std::optional<double> known = factor->scalar();
    parameters.scale = static_cast<float>(known.value_or(1));
    return node.emit("Attention", {known ? q : q * factor, k, v, bias, lengths, sinks}, parameters);
  }

  ImportContext& node;
  Expr q;
  Expr k;
  Expr v;
  Expr factor;
  Expr bias;
};

}  // namespace tenrec
