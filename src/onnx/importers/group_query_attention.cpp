// ONNX Runtime's attention for decoders, which also keeps their KV cache.
#include <algorithm>

#include "onnx/importer_table.h"
#include "onnx/importers/attention_parts.h"
#include "onnx/importers/microsoft_attention.h"

namespace tenrec {
namespace {

using enum ElementType;

// Of each new token, as [batch, tokens]. `tokens` and `lengths` are vectors.
Expr token_positions(ImportContext& node, Expr tokens, Expr lengths) {
  const Expr steps = node.iota(tokens);
  if (!node.has_input(9)) return node.unsqueeze(apply("Max", lengths - tokens, 0), {1}) + steps;
  // A first prompt counts on from its first position.
  const Expr given = node.cast(node.input(9), Int64);
  return where(apply("Equal", node.cast(node.input(6), Int64), tokens),
               node.slice(node.slice(given, 0, 0, 1), 1, 0, 1) + steps, given);
}

void expand_group_query_attention(ImportContext& node) {
  refuse_flags(node, {"qk_output", "sliding_window_cache"});
  for (const char* name : {"k_quant_type", "v_quant_type"}) {
    if (node.attributes.string(name, "NONE") != "NONE") fail(ErrorCode::Unsupported, "{} is not supported", name);
  }
  node.ignore({"kv_cache_bit_width", "qk_norm_epsilon"});  // They go with inputs that are refused.
  const int64_t heads = head_count(node, "num_heads");
  const int64_t key_heads = head_count(node, "kv_num_heads");
  Values operands;
  if (node.has_input(1) || node.has_input(2)) {
    for (size_t part = 0; part < 3; ++part)
      operands.push_back(split_heads(node.input(part), part == 0 ? heads : key_heads));
  } else {
    operands =
        split_in_three(split_heads(node.input(0), heads + 2 * key_heads), 2, node.ints({heads, key_heads, key_heads}));
  }

  const Expr lengths = node.reshape(node.cast(node.input(5), Int64), {-1}) + 1;
  const Attributes rotation{{"interleaved", node.attributes.flag("rotary_interleaved")}, {"width", -1}};
  if (node.attributes.flag("do_rotary")) {
    const Expr positions = token_positions(node, node.size_of(node.input(0), 1), lengths);
    const Expr cosines = node.unsqueeze(look_up(node.input(7), positions, "the position"), {2});
    const Expr sines = node.unsqueeze(look_up(node.input(8), positions, "the position"), {2});
    for (size_t part = 0; part < 2; ++part)
      operands[part] = node.emit("Rotary", {operands[part], cosines, sines}, rotation);
  } else {
    for (size_t unused = 7; unused <= 9; ++unused) node.optional_input(unused);
  }

  const auto present = [&](size_t part) {
    const Expr rows = swap_heads_and_sequence(node.expr(operands[part]));
    const Expr past = node.has_input(3) || node.has_input(4) ? node.input(2 + part) : node.slice(rows, 2, 0, 0);
    return node.emit("WriteCache", {past, rows, lengths, node.input(6)}, {{"axis", 2}, {"batch_axis", 0}});
  };
  AttentionParts attention(node, swap_heads_and_sequence(node.expr(operands[0])), present(1), present(2),
                           given_scale(node));
  attention.bias = node.optional_input(10);
  Expr sinks = node.optional_input(11);
  if (node.attributes.flag("smooth_softmax") && sinks.value == nullptr) {
    sinks = apply("Expand", number_like(attention.q, 0), node.ints({heads}));
  }
  const int64_t window = node.attributes.integer("local_window_size", -1);
  require(window == -1 || window > 0, "local_window_size is {}", window);
  const Expr y = attention.on_core({{"causal", node.attributes.flag("causal", true)},
                                    {"window", std::clamp<int64_t>(window, 0, INT32_MAX)},
                                    {"cap", node.attributes.real("softcap", 0)},
                                    {"crop_mask", true}},
                                   lengths, sinks);
  node.set_outputs({pack_heads(y), attention.k, attention.v});
}

constexpr Importer kImporters[] = {
    {"GroupQueryAttention", 1, expand_group_query_attention, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> group_query_attention_importers() { return kImporters; }

}  // namespace tenrec
