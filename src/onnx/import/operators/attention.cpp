// Softmax attention as ONNX and its preview domain define it.
#include <algorithm>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/attention_parts.h"

namespace tenrec {
namespace {

using enum ElementType;

Expr weigh_values(const AttentionParts& attention, Expr weights) {
  return apply("MatMul", weights, attention.node.cast(attention.for_each_query_head(attention.v), weights->element()));
}

std::optional<float> given_scale(const ImportContext& node) {
  return node.attributes.has("scale") ? std::optional(node.attributes.real("scale")) : std::nullopt;
}

// Of a softmax's precisions, only one that is above float32 changes how it is worked out.
ElementType softmax_type(const ImportContext& node, Expr q) {
  return node.attributes.element_type("softmax_precision", Float32) == Float64 ? Float64 : q->element();
}

// Since opset 24, a mask may leave out the last keys.
void add_mask(AttentionParts& attention, Expr mask) {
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
void add_window(AttentionParts& attention, Expr offset, std::string_view comparison, int64_t reach, int64_t direction) {
  require(reach >= -1, "a window size is {}", reach);
  if (reach == -1) return;
  attention.limit_keys(comparison, offset + attention.node.integer(std::min<int64_t>(reach, UINT32_MAX) * direction));
}

// The softmax's result, step by step. Output 3 is the scores at one of four stages.
Expr spell_out_weights(const AttentionParts& attention, float cap, int64_t shown_stage) {
  ImportContext& node = attention.node;
  Expr stages[4] = {attention.scores()};
  stages[1] = AttentionParts::capped(stages[0], cap);
  stages[2] = attention.biased(stages[1]);
  const Expr logits = node.cast(stages[2], softmax_type(node, attention.q));
  const Expr sees_nothing = apply("Equal", reduce("ReduceMax", logits, {-1}), kMasked);
  stages[3] =
      node.cast(where(sees_nothing, number_like(logits, 0), node.onnx("Softmax", {logits})), attention.q->element());
  node.set_output(3, stages[shown_stage]);
  return stages[3];
}

void expand_attention(ImportContext& node) {
  const bool packed = has_packed_heads(node, node.input(0), "q_num_heads");
  node.ignore({"q_num_heads", "kv_num_heads"});
  const auto operand = [&](size_t input) {
    if (!packed) return node.input(input);
    return unpack_heads(node.input(input), positive_count(node, input == 0 ? "q_num_heads" : "kv_num_heads"));
  };
  AttentionParts attention(node, operand(0), operand(1), operand(2), given_scale(node));
  const float cap = node.attributes.real("softcap", 0);
  const int64_t shown_stage = node.attributes.integer("qk_matmul_output_mode", 0);
  require(shown_stage >= 0 && shown_stage <= 3, "qk_matmul_output_mode is {}", shown_stage);
  const bool on_core = softmax_type(node, attention.q) != Float64 && attention.v->element() != Float64;

  // The core operator's causal mask is for queries that are the last of the keys.
  bool queries_are_last = attention.has_a_key_for_each_query();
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

  Expr y;
  if (on_core) {
    y = attention.on_core({.cap = cap, .causal = causal_on_core, .zero_masked_rows = attention.bias.value != nullptr});
  }
  // The scores are worked out beside the result, which so is the same whether or not they are asked for.
  if (!on_core || node.wants(3)) {
    if (causal_on_core) add_window(attention, offset, "LessOrEqual", 0, 1);
    const Expr weights = spell_out_weights(attention, cap, shown_stage);
    if (!on_core) y = weigh_values(attention, weights);
  }
  node.set_outputs({packed ? pack_heads(y) : y, attention.k, attention.v});
}

// The modifiers are subgraphs whose declared type is that of the softmax, so there the precision is kept to.
void expand_flex_attention(ImportContext& node) {
  const AttentionParts attention(node, node.input(0), node.input(1), node.input(2), given_scale(node));
  const ElementType type = node.attributes.element_type("softmax_precision", storage_type(attention.q->element()));
  const auto modified = [&](std::string_view name, Expr x) {
    if (!node.has_subgraph(name)) return x;
    const Values outputs = node.inline_subgraph(name, {x});
    require(outputs.size() == 1, "{} has {} outputs, but must have one", name, outputs.size());
    return node.expr(outputs[0]);
  };
  const Expr scores = modified("score_mod", node.cast(attention.scores(), type));
  const Expr y = weigh_values(attention, modified("prob_mod", node.onnx("Softmax", {scores})));
  node.set_output(0, node.cast(y, attention.v->element()));
}

constexpr Importer kImporters[] = {
    {"Attention", 23, expand_attention},
    {"FlexAttention", 1, expand_flex_attention, "ai.onnx.preview"},
};

}  // namespace

std::span<const Importer> attention_importers() { return kImporters; }

}  // namespace tenrec
