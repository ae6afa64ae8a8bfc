// ONNX Runtime's operators that are defined as a float operator on dequantised inputs. They become just that, and the
// passes then treat them like any graph with QuantizeLinear and DequantizeLinear in it.
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/quantized.h"

namespace tenrec {
namespace {

Expr real_input(ImportContext& node, size_t first) { return dequantize(quantized_input(node, first)); }

// The result is stored like input `model`.
void set_quantized_output(ImportContext& node, Expr y, size_t scale, size_t model = 0) {
  const Quantized parameters = quantized_input(node, model, scale, scale + 1);
  node.set_output(0, quantize(y, parameters.scale, parameters.zero_point, parameters.values->element()));
}

std::string_view float_operator(const ImportContext& node) { return node.op.substr(std::size("QLinear") - 1); }

void expand_binary(ImportContext& node) {
  set_quantized_output(node, node.onnx(float_operator(node), {real_input(node, 0), real_input(node, 3)}), 6);
}

void expand_unary(ImportContext& node) {
  set_quantized_output(node, node.onnx(float_operator(node), {real_input(node, 0)}, node.attributes), 3);
}

Expr pool(ImportContext& node, std::string_view op, Expr x, bool is_channels_last) {
  Attributes attributes = node.attributes;
  attributes.remove("channels_last");
  node.ignore({"auto_pad", "ceil_mode", "count_include_pad", "dilations", "kernel_shape", "pads", "strides"});
  if (!is_channels_last) return node.onnx(op, {x}, attributes);
  const size_t rank = x->rank();
  require(rank > 2, "the input has {} axes, but must have at least three", rank);
  return node.transpose(node.onnx(op, {node.transpose(x, to_channels_first(rank))}, attributes),
                        to_channels_last(rank));
}

void expand_pool(ImportContext& node) {
  set_quantized_output(node,
                       pool(node, float_operator(node), real_input(node, 0), node.attributes.flag("channels_last")), 3);
}

void expand_channels_last_max_pool(ImportContext& node) {
  node.set_output(0, pool(node, "MaxPool", node.input(0), true));
}

void expand_softmax(ImportContext& node) {
  const Values y = node.import_as("", "Softmax", node.attributes.integer("opset"), {real_input(node, 0)},
                                  node.attributes.only({"axis"}), 1);
  set_quantized_output(node, node.expr(y[0]), 3);
}

void expand_concat(ImportContext& node) {
  Values parts;
  for (size_t first = 2; first < node.input_count(); first += 3) parts.push_back(real_input(node, first));
  set_quantized_output(node, node.onnx("Concat", parts, node.attributes), 0, 2);
}

void expand_where(ImportContext& node) {
  set_quantized_output(node, node.onnx("Where", {node.input(0), real_input(node, 1), real_input(node, 4)}), 7, 1);
}

void become_float_operator(ImportContext& node, const Values& inputs) {
  node.set_outputs(
      node.import_as(kMicrosoftDomain, node.op.substr(1), 1, inputs, node.attributes, node.output_count()));
}

void expand_attention(ImportContext& node) {
  become_float_operator(node, {dequantize(quantized_input(node, 0, 3, 6)), dequantize(quantized_input(node, 1, 4, 7)),
                               node.input(2), node.optional_input(5), node.optional_input(8)});
}

// The three tables, the gain and the bias are followed by the mask, their five scales and their five zero points.
void expand_embed_layer_norm(ImportContext& node) {
  Values inputs{node.input(0), node.optional_input(1)};
  for (size_t index = 2; index < 7; ++index) {
    inputs.push_back(node.has_input(index) ? dequantize(quantized_input(node, index, index + 6, index + 11)).value
                                           : nullptr);
  }
  inputs.push_back(node.optional_input(7));
  become_float_operator(node, inputs);
}

constexpr Importer kImporters[] = {
    {"QLinearAdd", 1, expand_binary, kMicrosoftDomain},
    {"QLinearMul", 1, expand_binary, kMicrosoftDomain},
    {"QLinearSigmoid", 1, expand_unary, kMicrosoftDomain},
    {"QLinearLeakyRelu", 1, expand_unary, kMicrosoftDomain},
    {"QLinearReduceMean", 1, expand_unary, kMicrosoftDomain},
    {"QLinearAveragePool", 1, expand_pool, kMicrosoftDomain},
    {"QLinearGlobalAveragePool", 1, expand_pool, kMicrosoftDomain},
    {"NhwcMaxPool", 1, expand_channels_last_max_pool, kMicrosoftDomain},
    {"QLinearSoftmax", 1, expand_softmax, kMicrosoftDomain},
    {"QLinearConcat", 1, expand_concat, kMicrosoftDomain},
    {"QLinearWhere", 1, expand_where, kMicrosoftDomain},
    {"QAttention", 1, expand_attention, kMicrosoftDomain},
    {"QEmbedLayerNormalization", 1, expand_embed_layer_norm, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> quantized_layer_importers() { return kImporters; }

}  // namespace tenrec
