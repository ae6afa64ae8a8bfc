// The layers of language models whose state has a fixed size.
#include "onnx/importer_table.h"
#include "onnx/importers/heads.h"

namespace tenrec {
namespace {

void import_linear_attention(ImportContext& node) {
  node.ignore({"chunk_size"});
  const int64_t query_heads = head_count(node, "q_num_heads");
  const int64_t heads = head_count(node, "kv_num_heads");
  require(query_heads % heads == 0, "{} heads of queries can't share {} heads of keys", query_heads, heads);
  const size_t rule = node.attributes.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const bool is_gated = rule < 2;
  const bool is_delta = rule % 2 == 0;
  require(node.has_input(4) == is_gated && node.has_input(5) == is_delta,
          "decay goes with the gated update rules and beta with the delta ones, and neither with any other");
  const Expr q = split_heads(node.input(0), query_heads);
  const float scale = node.attributes.real("scale", 0);
  const Values outputs = node.emit_all(
      "LinearAttention",
      {scale == 0 ? q * default_scale(q) : q * scale, split_heads(node.input(1), heads),
       split_heads(node.input(2), heads), node.optional_input(3),
       is_gated ? split_heads(apply("Exp", node.input(4)), heads).value : nullptr, node.optional_input(5)},
      {}, 2);
  node.set_outputs({merge_heads(node.expr(outputs[0])), outputs[1]});
}

void expand_causal_conv(ImportContext& node) {
  const Expr x = node.input(0);
  const Expr weights = node.input(1);
  const std::optional<double> channels = node.size_of(weights, 0)->scalar();
  if (!channels) fail(ErrorCode::Unsupported, "the weights are {}, but need a fixed number of channels", weights->type);
  const Expr history = node.size_of(weights, 2) - 1;
  const Expr past_shape = node.concat({node.size_of(x, 0), node.size_of(x, 1), history});
  const Expr past =
      node.has_input(3) ? reshape_to(node.input(3), past_shape) : apply("Expand", number_like(x, 0), past_shape);
  const Expr samples = node.concat({past, x}, 2);
  // An extra output, dropped again, lets a chunk be empty: a convolution's window must fit at least once.
  const Expr longer = node.onnx("Conv", {samples, weights, node.optional_input(2)},
                                {{"group", static_cast<int64_t>(*channels)}, {"pads", Ints{0, 1}}});
  const Expr y = node.slice(longer, 2, 0, -1);
  node.set_output(0,
                  node.attributes.choice("activation", {"none", "silu", "swish"}) == 0 ? y : node.onnx("Swish", {y}));
  node.set_output(1, node.emit("Slice", {samples, node.size_of(x, 2), node.size_of(samples, 2), node.ints({2})}));
}

constexpr Importer kImporters[] = {
    {"LinearAttention", 27, import_linear_attention},
    {"CausalConvWithState", 27, expand_causal_conv},
};

}  // namespace

std::span<const Importer> linear_attention_importers() { return kImporters; }

}  // namespace tenrec
