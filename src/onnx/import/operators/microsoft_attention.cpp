// ONNX Runtime's Attention and MultiHeadAttention.
#include "onnx/import/operators/microsoft_attention.h"

#include <cfloat>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/attention_parts.h"
#include "ops/cache.h"

namespace tenrec {
namespace {

using enum ElementType;

// A vector has the end of each sequence's keys, perhaps followed by their starts. Other masks have a flag for each key.
Expr keys_allowed(const AttentionParts& attention, Expr mask) {
  ImportContext& node = attention.node;
  if (mask->rank() > 3) fail(ErrorCode::Unsupported, "a mask_index of shape {} is not supported", mask->dims());
  mask = node.cast(mask, Int64);
  if (mask->rank() > 1) return node.unsqueeze(apply("Greater", mask, 0), mask->rank() == 2 ? Ints{1, 2} : Ints{1});
  // In the long form, the ends are followed by two lists of offsets that only repeat them.
  const Expr batches = node.size_of(attention.q, 0);
  const Expr count = node.size_of(mask, 0);
  mask = first_along(mask, 0, where(apply("Equal", count, batches * 3 + 2), batches, count));
  const Expr rows = reshape_to(mask, node.concat({node.ints({-1}), batches, node.ints({1, 1, 1})}));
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
  const Expr y = swap_heads_and_sequence(attention.on_core({.causal = causal}));
  // The queries decide the shape, though the core operator would broadcast them to a mask or a past.
  node.set_output(0, reshape_to(y, node.concat({node.size_of(attention.q, 0), attention.length(attention.q),
                                                node.size_of(attention.q, 1) * node.size_of(attention.v, 3)})));
}

// It has the three projections inside it, and keeps past keys and values in one tensor.
void expand_projected_attention(ImportContext& node) {
  if (node.attributes.flag("do_rotary") || (node.attributes.flag("past_present_share_buffer") && node.has_input(4))) {
    fail(ErrorCode::Unsupported, "do_rotary and past_present_share_buffer are not supported");
  }
  node.optional_input(6);  // It goes with a shared buffer.
  node.ignore({"rotary_embedding_dim"});
  const Ints& sizes = node.attributes.ints("qkv_hidden_sizes");
  Value* widths = sizes.empty() ? nullptr : node.ints(sizes).value;
  const Values weights = split_in_three(node.input(1), -1, widths);
  const Values biases = node.has_input(2) ? split_in_three(node.input(2), -1, widths) : Values(3);
  const auto project = [&](size_t part) {
    const Expr y = apply("MatMul", node.input(0), node.expr(weights[part]));
    return unpack_heads(biases[part] == nullptr ? y : y + node.expr(biases[part]), positive_count(node, "num_heads"));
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
        unpack_heads(biases[part] == nullptr ? x : x + node.expr(biases[part]), positive_count(node, "num_heads"));
  }
  return operands;
}

// The rows of `cache` that each sequence has come by. `origins` has the beam that holds each of its `past` tokens, as
// [batch, beams, capacity]. The `tokens` new ones are its own.
Expr follow_beams(Expr cache, Expr origins, Expr past, Expr tokens) {
  Builder& builder = *cache.builder;
  const Expr beams = builder.size_of(origins, 1);
  const Expr own = builder.unsqueeze(positions_along(cache, 0), {1});
  const Expr earlier = first_along(builder.emit("Flatten", {origins}, {{"axis", 2}}), 1, past);
  const Expr sequences =
      builder.concat({own / beams * beams + bounded(earlier, beams, "the beam"), apply("Expand", own, tokens)}, 1);
  const Expr heads =
      builder.unsqueeze(sequences, {1}) * builder.size_of(cache, 1) + builder.unsqueeze(positions_along(cache, 1), {1});
  return builder.gather(builder.emit("Flatten", {cache}, {{"axis", 3}}),
                        heads * builder.size_of(cache, 2) + positions_along(sequences, 1));
}

// Sets the present outputs, and returns the length of the past. With input 8, that is a buffer with room to spare.
Expr take_past(AttentionParts& attention) {
  ImportContext& node = attention.node;
  const bool has_past = node.has_input(6) || node.has_input(7);
  const Expr origins = node.optional_input(9);
  if (!node.has_input(8) || !has_past) {
    if (has_past) attention.prepend(node.input(6), node.input(7));
    node.set_outputs({nullptr, attention.k, attention.v});
    return has_past ? attention.length(node.input(6)) : node.ints({0});
  }
  const Expr past = node.reshape(node.cast(node.input(8), Int64), {1});
  const Expr tokens = attention.length(attention.k);
  const Expr total = bounded(past, attention.length(node.input(6)) + 1, "the past's length") + tokens;
  const Expr lengths = apply("Expand", total, node.size_of(attention.q, 0));
  for (size_t part = 0; part < 2; ++part) {
    Expr& rows = part == 0 ? attention.k : attention.v;
    const Expr cache = node.emit("WriteCache", {node.input(6 + part), rows, lengths, total}, KvCache{});
    node.set_output(1 + part, cache);
    rows = origins.value == nullptr ? first_along(cache, 2, total) : follow_beams(cache, origins, past, tokens);
  }
  return past;
}

void expand_multi_head_attention(ImportContext& node) {
  const Values operands = multi_head_operands(node);
  AttentionParts attention(node, node.expr(operands[0]), node.expr(operands[1]), node.expr(operands[2]),
                           given_scale(node));
  const bool causal = node.attributes.flag("unidirectional");
  const bool causal_on_core = causal && attention.has_a_key_for_each_query();
  const Expr past = take_past(attention);
  const auto hide_later_keys = [&] {
    // Queries are counted from the end of the past, but the last one sees every key.
    const Expr is_last =
        apply("Equal", with_trailing_axes(positions_along(attention.q, 2), 1), attention.length(attention.q) - 1);
    attention.limit_keys("LessOrEqual", where(is_last, attention.length(attention.k), past));
  };
  if (causal && !causal_on_core) hide_later_keys();
  attend(attention, node.optional_input(4), node.optional_input(5), causal_on_core);
  if (!node.wants(3)) return;
  if (causal_on_core) hide_later_keys();
  // ONNX Runtime gives a later key the lowest finite score.
  const Expr scores = attention.biased(attention.scores());
  node.set_output(3, causal ? apply("Max", scores, -FLT_MAX) : scores);
}

// MultiHeadAttention for one token, with its inputs in another order.
void expand_decoder_attention(ImportContext& node) {
  node.ignore({"output_qk"});
  node.optional_input(8);  // The number of beams, which the shape of input 9 tells too.
  Values inputs;
  for (const size_t input : {0, 1, 2, 10, 3, 4, 5, 6, 7, 9}) inputs.push_back(node.optional_input(input));
  if (!node.attributes.flag("past_present_share_buffer")) inputs[8] = nullptr;
  node.set_outputs(node.import_as(kMicrosoftDomain, "MultiHeadAttention", 1, inputs,
                                  node.attributes.only({"num_heads", "scale", "mask_filter_value"}),
                                  node.output_count()));
}

constexpr Importer kImporters[] = {
    {"Attention", 1, expand_projected_attention, kMicrosoftDomain},
    {"MultiHeadAttention", 1, expand_multi_head_attention, kMicrosoftDomain},
    {"DecoderMaskedMultiHeadAttention", 1, expand_decoder_attention, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> microsoft_attention_importers() { return kImporters; }

}  // namespace tenrec
