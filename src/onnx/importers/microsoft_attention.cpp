// ONNX Runtime's Attention and MultiHeadAttention.
#include "onnx/importers/microsoft_attention.h"
#include "onnx/importer_table.h"
#include "onnx/importers/attention_parts.h"

namespace tenrec {
namespace {

using enum ElementType;

// A vector has the end of each sequence's keys, perhaps followed by their starts. Other masks have a flag for each key.
Expr keys_allowed(const AttentionParts& attention, Expr mask) {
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

// The end of Attention and MultiHeadAttention. `mask` and `bias` may be absent.
void attend(AttentionParts& attention, Expr mask, Expr bias, bool causal) {
  ImportContext& node = attention.node;
  const float penalty = node.attributes.real("mask_filter_value", -10000);
  if (mask.value != nullptr) attention.add_bias(attention.as_bias(keys_allowed(attention, mask), penalty));
  if (bias.value != nullptr) attention.add_bias(bias);
  const Expr y = swap_heads_and_sequence(attention.on_core({{"causal", causal}}));
  // The queries decide the shape, though the core operator would broadcast them to a mask or a past.
  node.set_output(0, reshape_to(y, node.concat({node.size_of(attention.q, 0), attention.length(attention.q),
                                                node.size_of(attention.q, 1) * node.size_of(attention.v, 3)})));
}

// It has the three projections inside it, and keeps past keys and values in one tensor.
void expand_projected_attention(ImportContext& node) {
  refuse_flags(node, {"do_rotary", "past_present_share_buffer"});
  node.ignore({"rotary_embedding_dim"});
  const Ints& sizes = node.attributes.ints("qkv_hidden_sizes");
  Value* widths = sizes.empty() ? nullptr : node.ints(sizes).value;
  const Values weights = split_in_three(node.input(1), -1, widths);
  const Values biases = node.has_input(2) ? split_in_three(node.input(2), -1, widths) : Values(3);
  const auto project = [&](size_t part) {
    const Expr y = apply("MatMul", node.input(0), node.expr(weights[part]));
    return unpack_heads(biases[part] == nullptr ? y : y + node.expr(biases[part]), head_count(node, "num_heads"));
  };
  AttentionParts attention(node, project(0), project(1), project(2), given_scale(node));
  if (node.has_input(4)) {
    attention.prepend(node.gather(node.input(4), node.integer(0)), node.gather(node.input(4), node.integer(1)));
  }
  if (node.wants(1)) {
    node.set_output(1, node.concat({node.unsqueeze(attention.k, {0}), node.unsqueeze(attention.v, {0})}));
  }
  attend(attention, node.optional_input(3), node.optional_input(5), node.attributes.flag("unidirectional"));
}

// Queries, keys and values, with their heads first. Those that come so are already projected, and take no bias.
Values multi_head_operands(ImportContext& node) {
  Values operands;
  while (operands.size() < 3) {
    const Expr x = node.input(operands.size());
    if (x->rank() != 5) operands.push_back(x);
    // Five axes pack this operand and the later ones.
    for (int64_t part = 0; x->rank() == 5 && operands.size() < 3; ++part) {
      operands.push_back(merge_heads(node.gather(x, node.integer(part), 3)));
    }
  }
  const Expr width = node.size_of(operands[0], 2);
  const Expr bias = node.optional_input(3);
  const Values biases = bias.value == nullptr
                            ? Values(3)
                            : split_in_three(bias, 0, node.concat({width, width, node.size_of(bias, 0) - width * 2}));
  for (size_t part = 0; part < 3; ++part) {
    const Expr x = node.expr(operands[part]);
    if (part > 0 && x->rank() == 4) continue;
    operands[part] =
        unpack_heads(biases[part] == nullptr ? x : x + node.expr(biases[part]), head_count(node, "num_heads"));
  }
  return operands;
}

void expand_multi_head_attention(ImportContext& node) {
  const Values operands = multi_head_operands(node);
  AttentionParts attention(node, node.expr(operands[0]), node.expr(operands[1]), node.expr(operands[2]),
                           given_scale(node));
  const bool causal = node.attributes.flag("unidirectional");
  const bool causal_on_core = causal && attention.has_a_key_for_each_query();
  const bool has_past = node.has_input(6) || node.has_input(7);
  if (has_past) attention.prepend(node.input(6), node.input(7));
  if (causal && !causal_on_core) {
    // Queries are counted from the end of the past, but the last one sees every key.
    const Expr is_last =
        apply("Equal", with_trailing_axes(positions_along(attention.q, 2), 1), attention.length(attention.q) - 1);
    attention.limit_keys("LessOrEqual", where(is_last, attention.length(attention.k),
                                              has_past ? attention.length(node.input(6)) : node.ints({0})));
  }
  Expr mask = node.optional_input(4);
  if (mask.value != nullptr && mask->rank() == 1) {
    // In the long form, the lengths are followed by two lists of offsets that only repeat them.
    const Expr batches = node.size_of(attention.q, 0);
    const Expr count = node.size_of(mask, 0);
    mask = node.emit("Slice", {mask, node.ints({0}), where(apply("Equal", count, batches * 3 + 2), batches, count)});
  }
  attend(attention, mask, node.optional_input(5), causal_on_core);
  node.set_output(1, attention.k);
  node.set_output(2, attention.v);
}

constexpr Importer kImporters[] = {
    {"Attention", 1, expand_projected_attention, kMicrosoftDomain},
    {"MultiHeadAttention", 1, expand_multi_head_attention, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> microsoft_attention_importers() { return kImporters; }

}  // namespace tenrec
