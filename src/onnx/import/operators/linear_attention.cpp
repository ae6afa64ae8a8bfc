// The layers of language models whose state has a fixed size.
#include <algorithm>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/heads.h"
#include "ops/linear_attention.h"

namespace tenrec {
namespace {

using enum ElementType;

void refuse_state_window(const ImportContext& node) {
  if (node.attributes.integer("state_window", 0) != 0) fail(ErrorCode::Unsupported, "state_window is not supported");
}

// ONNX Runtime's form also lets heads of values share those of queries and keys, and passes over inputs that the
// update rule has no use for.
void expand_linear_attention(ImportContext& node, bool is_microsoft) {
  node.ignore({"chunk_size"});
  const int64_t query_heads = positive_count(node, "q_num_heads");
  const int64_t heads = positive_count(node, "kv_num_heads");
  require(query_heads % heads == 0 || (is_microsoft && heads % query_heads == 0),
          "{} heads of queries can't share {} heads of keys", query_heads, heads);
  const size_t rule = node.attributes.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const bool is_gated = rule < 2;
  const bool is_delta = rule % 2 == 0;
  const bool has_decay = node.has_input(4);
  const bool has_beta = node.has_input(5);
  require(is_microsoft || (has_decay == is_gated && has_beta == is_delta),
          "decay goes with the gated update rules and beta with the delta ones, and neither with any other");
  const Expr q = split_heads(node.input(0), query_heads);
  const Expr key_heads = is_microsoft ? node.size_of(node.input(1), 2) / node.size_of(q, 3) : node.ints({heads});
  const float scale = node.attributes.real("scale", 0);
  const Values outputs = node.emit_all(
      "LinearAttention",
      {repeat_heads(scale == 0 ? q * default_scale(q) : q * scale, 2, node.ints({std::max(query_heads, heads)})),
       repeat_heads(split_heads(node.input(1), key_heads), 2, node.ints({heads})), split_heads(node.input(2), heads),
       node.optional_input(3), is_gated ? split_heads(apply("Exp", node.input(4)), heads).value : nullptr,
       is_delta ? node.input(5).value : nullptr},
      {}, 2);
  node.set_outputs({merge_heads(node.expr(outputs[LinearAttention::kResult])), outputs[LinearAttention::kNextState]});
}

void import_linear_attention(ImportContext& node) { expand_linear_attention(node, false); }

void import_microsoft_linear_attention(ImportContext& node) {
  refuse_state_window(node);
  expand_linear_attention(node, true);
}

void expand_linear_attention_gate(ImportContext& node) {
  const Expr a = node.input(0);
  node.set_output(0, node.cast(apply("Softplus", node.cast(a, Float32) + node.input(1)) * node.input(2), a->element()));
  if (node.has_input(3)) node.set_output(1, apply("Sigmoid", node.input(3)));
}

// Each run of as many elements as the scale has is normalised by itself.
void expand_gated_rms_norm(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr runs = reshape_to(x, node.concat({node.ints({-1}), node.shape_of(node.input(1))}));
  const Expr y =
      node.onnx("RMSNormalization", {runs, node.input(1)}, {{"epsilon", node.attributes.real("epsilon", 1e-5F)}});
  node.set_output(0, reshape_like(y, x) * node.onnx("Swish", {node.input(2)}));
}

// The depthwise convolution of `samples`, [batch, channels, time], at their last `count` times.
Expr convolve_causally(ImportContext& node, Expr samples, Expr count, int64_t dilation) {
  const Expr weights = node.input(1);
  if (const std::optional<double> channels = node.size_of(weights, 0)->scalar()) {
    // An extra output, dropped again, lets a chunk be empty: a convolution's window must fit at least once.
    const Expr longer =
        node.onnx("Conv", {samples, weights, node.optional_input(2)},
                  {{"group", static_cast<int64_t>(*channels)}, {"pads", Ints{0, 1}}, {"dilations", Ints{dilation}}});
    return node.slice(longer, 2, 0, -1);
  }
  // Conv must know its groups at load.
  const Expr times = with_trailing_axes(node.iota(count), 1) + positions_along(weights, 2) * node.integer(dilation);
  const Expr y = node.squeeze(reduce("ReduceSum", node.gather(samples, times, 2) * weights, {3}), {3});
  return node.has_input(2) ? y + with_trailing_axes(node.input(2), 1) : y;
}

// Gives the result and the next state. `past` may be absent.
Values causal_conv(ImportContext& node, Expr x, Expr past, int64_t dilation) {
  const Expr count = node.size_of(x, 2);
  const Expr history = (node.size_of(node.input(1), 2) - 1) * node.integer(dilation);
  const Expr past_shape = node.concat({node.size_of(x, 0), node.size_of(x, 1), history});
  past = past.value != nullptr ? reshape_to(past, past_shape) : apply("Expand", number_like(x, 0), past_shape);
  const Expr samples = node.concat({past, x}, 2);
  const Expr y = convolve_causally(node, samples, count, dilation);
  return {node.attributes.choice("activation", {"none", "silu", "swish"}) == 0 ? y : node.onnx("Swish", {y}),
          node.emit("Slice", {samples, count, node.size_of(samples, 2), node.ints({2})})};
}

void expand_causal_conv(ImportContext& node) {
  node.set_outputs(causal_conv(node, node.input(0), node.optional_input(3), 1));
}

// With `channels_last`, time is axis 1 of the input and the state, and all later axes are channels.
void expand_microsoft_causal_conv(ImportContext& node) {
  refuse_state_window(node);
  if (node.attributes.integer("ndim", 1) != 1) fail(ErrorCode::Unsupported, "ndim must be 1");
  const int64_t dilation = node.attributes.has("dilation") ? positive_count(node, "dilation") : 1;
  const bool channels_last = node.attributes.flag("channels_last");
  const auto channels_first = [&](Expr x) {
    if (!channels_last || x.value == nullptr) return x;
    const Expr shape = node.concat({node.slice(node.shape_of(x), 0, 0, 2), node.size_of(node.input(1), 0)});
    return node.transpose(reshape_to(x, shape), {0, 2, 1});
  };
  Values outputs = causal_conv(node, channels_first(node.input(0)), channels_first(node.optional_input(3)), dilation);
  for (Value*& output : outputs) {
    if (!channels_last) break;
    const Expr shape =
        node.concat({node.size_of(output, 0), node.size_of(output, 2), node.slice(node.shape_of(node.input(0)), 0, 2)});
    output = reshape_to(node.transpose(output, {0, 2, 1}), shape);
  }
  node.set_outputs(outputs);
}

constexpr Importer kImporters[] = {
    {"LinearAttention", 27, import_linear_attention},
    {"LinearAttention", 1, import_microsoft_linear_attention, kMicrosoftDomain},
    {"LinearAttentionGate", 1, expand_linear_attention_gate, kMicrosoftDomain},
    {"GatedRMSNorm", 1, expand_gated_rms_norm, kMicrosoftDomain},
    {"CausalConvWithState", 27, expand_causal_conv},
    {"CausalConvWithState", 1, expand_microsoft_causal_conv, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> linear_attention_importers() { return kImporters; }

}  // namespace tenrec
