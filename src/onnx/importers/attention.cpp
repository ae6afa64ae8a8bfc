// Softmax attention as ONNX, its preview domain and ONNX Runtime define it.
#include <algorithm>
#include <limits>
#include <utility>

#include "onnx/importer_table.h"
#include "onnx/importers/heads.h"

namespace tenrec {
namespace {

using enum ElementType;

constexpr double kMasked = -std::numeric_limits<double>::infinity();

Expr swap_heads_and_sequence(Expr x) { return x.builder->transpose(x, {0, 2, 1, 3}); }

// One attention, as it is put together.
struct Attention {
  // `q`, `k` and `v` have four axes. Without a `scale`, it is the usual one.
  Attention(ImportContext& node, Expr q, Expr k, Expr v, bool heads_first, std::optional<float> scale)
      : node(node), q(q), k(k), v(v), heads_first(heads_first) {
    for (const Expr x : {q, k, v}) require(!x->has_rank() || x->rank() == 4, "{} has no axis of heads", x->type);
    factor = scale ? node.scalar(storage_type(q->element()), *scale) : default_scale(q);
  }

  void put_heads_first() {
    if (std::exchange(heads_first, true)) return;
    for (Expr* x : {&q, &k, &v}) *x = swap_heads_and_sequence(*x);
  }

  void prepend(Expr past_keys, Expr past_values) {
    put_heads_first();
    k = node.concat({past_keys, k}, 2);
    v = node.concat({past_values, v}, 2);
  }

  int64_t sequence_axis() const { return heads_first ? 2 : 1; }
  Expr length(Expr x) const { return node.size_of(x, sequence_axis()); }
  Expr key_places() const { return positions_along(k, sequence_axis()); }

  void add_bias(Expr more) { bias = bias.value == nullptr ? more : bias + more; }
  Expr as_bias(Expr allowed, double penalty = kMasked) const {
    return where(allowed, number_like(q, 0), number_like(q, penalty));
  }

  bool suits_core() const { return q->element() != Float64 && v->element() != Float64; }

  Expr on_core(bool causal, bool zero_masked_rows) const {
    const std::optional<double> known = factor->scalar();
    return node.emit("Attention", {known ? q : q * factor, k, v, bias},
                     {{"scale", known.value_or(1)},
                      {"heads_first", heads_first},
                      {"causal", causal},
                      {"zero_masked_rows", zero_masked_rows}});
  }

  // The rest spell the steps out, and need the heads first.
  Expr for_each_query_head(Expr x) const {
    return node.gather(x, positions_along(q, 1) / (node.size_of(q, 1) / node.size_of(x, 1)), 1);
  }
  Expr scores() const { return node.emit("MatMul", {q * factor, for_each_query_head(k)}, {{"transpose_b", 1}}); }
  Expr weigh_values(Expr weights) const {
    return apply("MatMul", weights, node.cast(for_each_query_head(v), weights->element()));
  }

  // From the layout of `q` to [batch, sequence, hidden].
  Expr packed(Expr y) const { return merge_heads(heads_first ? swap_heads_and_sequence(y) : y); }

  ImportContext& node;
  Expr q;
  Expr k;
  Expr v;
  bool heads_first;
  Expr factor;
  Expr bias;
};

std::optional<float> given_scale(const ImportContext& node) {
  return node.attributes.has("scale") ? std::optional(node.attributes.real("scale")) : std::nullopt;
}

// Of a softmax's precisions, only one that is above float32 changes how it is worked out.
ElementType softmax_type(const ImportContext& node, Expr q) {
  return node.attributes.element_type("softmax_precision", Float32) == Float64 ? Float64 : q->element();
}

// Since opset 24, a mask may leave out the last keys.
void add_mask(Attention& attention, Expr mask) {
  ImportContext& node = attention.node;
  mask = mask->element() == Bool ? attention.as_bias(mask) : node.cast(mask, attention.q->element());
  if (node.version >= 24 && (!mask->has_rank() || mask->rank() > 0)) {
    const Expr missing = apply("Max", attention.length(attention.k) - node.size_of(mask, -1), 0);
    mask =
        node.emit("Pad", {mask, node.concat({node.ints({0}), missing}), number_like(mask, kMasked), node.ints({-1})});
  }
  attention.add_bias(mask);
}

// Hides keys that are too far from their query, whose own place is `offset` plus its index. -1 is no limit.
void add_window(Attention& attention, Expr offset, std::string_view comparison, int64_t reach, int64_t direction) {
  require(reach >= -1, "a window size is {}", reach);
  if (reach == -1) return;
  const Expr places = with_trailing_axes(positions_along(attention.q, attention.sequence_axis()), 1) + offset;
  const Expr edge = places + attention.node.integer(std::min<int64_t>(reach, UINT32_MAX) * direction);
  attention.add_bias(attention.as_bias(apply(comparison, attention.key_places(), edge)));
}

// Output 3 is the scores at one of four stages.
Expr attend_plainly(const Attention& attention, float cap, int64_t shown_stage) {
  ImportContext& node = attention.node;
  Expr stages[4] = {attention.scores()};
  stages[1] = cap > 0 ? apply("Tanh", stages[0] / cap) * cap : stages[0];
  stages[2] = attention.bias.value == nullptr ? stages[1] : stages[1] + attention.bias;
  const Expr logits = node.cast(stages[2], softmax_type(node, attention.q));
  const Expr sees_nothing = apply("Equal", reduce("ReduceMax", logits, {-1}), kMasked);
  stages[3] =
      node.cast(where(sees_nothing, number_like(logits, 0), node.onnx("Softmax", {logits})), attention.q->element());
  node.set_output(3, stages[shown_stage]);
  return attention.weigh_values(stages[3]);
}

void expand_attention(ImportContext& node) {
  const bool packed = has_packed_heads(node, node.input(0), "q_num_heads");
  node.ignore({"q_num_heads", "kv_num_heads"});
  const auto operand = [&](size_t input) {
    if (!packed) return node.input(input);
    return split_heads(node.input(input), head_count(node, input == 0 ? "q_num_heads" : "kv_num_heads"));
  };
  Attention attention(node, operand(0), operand(1), operand(2), !packed, given_scale(node));
  const float cap = node.attributes.real("softcap", 0);
  const int64_t shown_stage = node.attributes.integer("qk_matmul_output_mode", 0);
  require(shown_stage >= 0 && shown_stage <= 3, "qk_matmul_output_mode is {}", shown_stage);
  const bool on_core =
      softmax_type(node, attention.q) != Float64 && attention.suits_core() && !(cap > 0) && !node.wants(3);
  if (!on_core || node.wants(1) || node.wants(2)) attention.put_heads_first();

  // The core operator's causal mask is for queries that are the last of the keys.
  bool queries_are_last = (attention.length(attention.q) - attention.length(attention.k))->scalar() == 0;
  Expr offset = node.ints({0});
  if (node.has_input(4) || node.has_input(5)) {
    require(!node.has_input(6), "nonpad_kv_seqlen can't go with past keys");
    attention.prepend(node.input(4), node.input(5));
    offset = attention.length(node.input(4));
  } else if (node.has_input(6)) {
    const Expr used = with_trailing_axes(node.input(6), 3);
    attention.add_bias(attention.as_bias(apply("Less", attention.key_places(), used)));
    offset = used - attention.length(attention.q);
    queries_are_last = false;
  }
  if (node.has_input(3)) add_mask(attention, node.input(3));
  const bool causal = node.attributes.flag("is_causal");
  const bool causal_on_core = causal && on_core && queries_are_last;
  const int64_t ahead = node.attributes.integer("right_window_size", -1);
  if (!causal_on_core) add_window(attention, offset, "LessOrEqual", causal ? 0 : ahead, 1);
  add_window(attention, offset, "GreaterOrEqual", node.attributes.integer("left_window_size", -1), -1);

  const Expr y = on_core ? attention.on_core(causal_on_core, attention.bias.value != nullptr)
                         : attend_plainly(attention, cap, shown_stage);
  node.set_outputs({packed ? attention.packed(y) : y, attention.k, attention.v});
}

// The modifiers are subgraphs whose declared type is that of the softmax, so there the precision is kept to.
void expand_flex_attention(ImportContext& node) {
  const Attention attention(node, node.input(0), node.input(1), node.input(2), true, given_scale(node));
  const ElementType type = node.attributes.element_type("softmax_precision", storage_type(attention.q->element()));
  const auto modified = [&](std::string_view name, Expr x) {
    if (!node.has_subgraph(name)) return x;
    const Values outputs = node.inline_subgraph(name, {x});
    require(outputs.size() == 1, "{} has {} outputs, but must have one", name, outputs.size());
    return node.expr(outputs[0]);
  };
  const Expr scores = modified("score_mod", node.cast(attention.scores(), type));
  const Expr y = attention.weigh_values(modified("prob_mod", node.onnx("Softmax", {scores})));
  node.set_output(0, node.cast(y, attention.v->element()));
}

// A vector has the end of each sequence's keys, perhaps followed by their starts. Other masks have a flag for each key.
Expr keys_allowed(const Attention& attention, Expr mask) {
  ImportContext& node = attention.node;
  if (mask->rank() > 3) fail(ErrorCode::Unsupported, "a mask_index of shape {} is not supported", mask->dims());
  mask = node.cast(mask, Int64);
  if (mask->rank() > 1) return node.unsqueeze(apply("Greater", mask, 0), mask->rank() == 2 ? Ints{1, 2} : Ints{1});
  const Expr rows =
      reshape_to(mask, node.concat({node.ints({-1}), node.size_of(attention.q, 0), node.ints({1, 1, 1})}));
  const Expr both = apply("Expand", rows, node.ints({2, 1, 1, 1, 1}));
  const Expr starts = node.gather(both, node.integer(1)) * (node.size_of(rows, 0) - 1);
  const Expr keys = attention.key_places();
  return apply("And", apply("Less", keys, node.gather(both, node.integer(0))), apply("GreaterOrEqual", keys, starts));
}

// It has the three projections inside it, and keeps past keys and values in one tensor.
void expand_projected_attention(ImportContext& node) {
  for (const char* name : {"do_rotary", "past_present_share_buffer"}) {
    if (node.attributes.flag(name)) fail(ErrorCode::Unsupported, "{} is not supported", name);
  }
  node.ignore({"rotary_embedding_dim"});
  const Ints& widths = node.attributes.ints("qkv_hidden_sizes");
  const auto thirds = [&](size_t input) {
    return node.emit_all("Split", {node.input(input), widths.empty() ? nullptr : node.ints(widths).value},
                         {{"axis", -1}}, 3);
  };
  const Values weights = thirds(1);
  const Values biases = node.has_input(2) ? thirds(2) : Values(3);
  const auto project = [&](size_t part) {
    const Expr y = apply("MatMul", node.input(0), node.expr(weights[part]));
    return split_heads(biases[part] == nullptr ? y : y + node.expr(biases[part]), head_count(node, "num_heads"));
  };
  Attention attention(node, project(0), project(1), project(2), false,
                      node.attributes.real("scale", 0) == 0 ? std::nullopt : given_scale(node));
  if (node.has_input(4)) {
    attention.prepend(node.gather(node.input(4), node.integer(0)), node.gather(node.input(4), node.integer(1)));
  }
  if (node.wants(1)) {
    attention.put_heads_first();
    node.set_output(1, node.concat({node.unsqueeze(attention.k, {0}), node.unsqueeze(attention.v, {0})}));
  }
  const float penalty = node.attributes.real("mask_filter_value", -10000);
  if (node.has_input(3)) attention.add_bias(attention.as_bias(keys_allowed(attention, node.input(3)), penalty));
  if (node.has_input(5)) attention.add_bias(node.input(5));
  node.set_output(0, attention.packed(attention.on_core(node.attributes.flag("unidirectional"), false)));
}

constexpr Importer kImporters[] = {
    {"Attention", 23, expand_attention},
    {"FlexAttention", 1, expand_flex_attention, "ai.onnx.preview"},
    {"Attention", 1, expand_projected_attention, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> attention_importers() { return kImporters; }

}  // namespace tenrec
