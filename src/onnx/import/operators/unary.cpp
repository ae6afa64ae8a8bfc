#include <cfloat>
#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "ops/elementwise.h"

namespace tenrec {
namespace {

void become_function(ImportContext& node, std::string_view op, Expr x, float alpha, float beta = 0) {
  node.become(op, {x}, Unary{.alpha = alpha, .beta = beta});
}

void import_function(ImportContext& node) { node.become(node.op, {node.input(0)}); }

// The unary operators compute in floats, which can't hold every int64. So integers take binary ones.
void import_neg(ImportContext& node) {
  const Expr x = node.input(0);
  node.set_output(0, is_integer(x->element()) ? 0 - x : apply("Neg", x));
}

void import_abs(ImportContext& node) { node.set_output(0, magnitude(node.input(0))); }

// Either bound may be absent. If they cross, the upper one wins.
void import_clip(ImportContext& node) {
  Expr x = node.input(0);
  const Expr low = node.optional_input(1);
  const Expr high = node.optional_input(2);
  const std::optional<double> alpha = low.value == nullptr ? -INFINITY : exact_float(low);
  const std::optional<double> beta = high.value == nullptr ? INFINITY : exact_float(high);
  if (is_float(x->element()) && alpha && beta)
    return become_function(node, "Clip", x, static_cast<float>(*alpha), static_cast<float>(*beta));
  if (low.value != nullptr) x = apply("Max", x, low);
  if (high.value != nullptr) x = apply("Min", x, high);
  node.set_output(0, x);
}

void import_clip_1(ImportContext& node) {
  become_function(node, "Clip", node.input(0), node.attributes.real("min", -FLT_MAX),
                  node.attributes.real("max", FLT_MAX));
}

void import_relu(ImportContext& node) {
  const Expr x = node.input(0);
  if (is_integer(x->element())) return node.set_output(0, apply("Max", x, 0));
  become_function(node, "Clip", x, 0, INFINITY);
}

void import_leaky_relu(ImportContext& node) {
  become_function(node, "LeakyRelu", node.input(0), node.attributes.real("alpha", 0.01F));
}

void expand_thresholded_relu(ImportContext& node) {
  const Expr x = node.input(0);
  node.set_output(0, where(apply("Greater", x, node.attributes.real("alpha", 1)), x, number_like(x, 0)));
}

void import_elu(ImportContext& node) {
  become_function(node, "Elu", node.input(0), node.attributes.real("alpha", 1), 1);
}

void import_selu(ImportContext& node) {
  const float alpha = node.attributes.real("alpha", node.version < 6 ? 1.6732F : 1.67326319F);
  const float gamma = node.attributes.real("gamma", node.version < 6 ? 1.0507F : 1.05070102F);
  become_function(node, "Elu", node.input(0), alpha, gamma);
}

void expand_celu(ImportContext& node) {
  const Expr x = node.input(0);
  const float alpha = node.attributes.real("alpha", 1);
  if (alpha > 0) return become_function(node, "Elu", x / alpha, 1, alpha);
  node.set_output(0, where(apply("Less", x, 0), (apply("Exp", x / alpha) - 1) * alpha, x));
}

void import_hard_sigmoid(ImportContext& node) {
  become_function(node, "HardSigmoid", node.input(0), node.attributes.real("alpha", 0.2F),
                  node.attributes.real("beta", 0.5F));
}

void import_hard_swish(ImportContext& node) { become_function(node, "HardSwish", node.input(0), 1.0F / 6, 0.5F); }

void import_swish(ImportContext& node) {
  become_function(node, "Silu", node.input(0), node.attributes.real("alpha", 1));
}

void import_quick_gelu(ImportContext& node) {
  become_function(node, "Silu", node.input(0), node.attributes.real("alpha", 1.702F));
}

void import_gelu(ImportContext& node) {
  node.become(node.attributes.choice("approximate", {"none", "tanh"}) == 0 ? "Gelu" : "GeluTanh", {node.input(0)});
}

void expand_bias_gelu(ImportContext& node) { node.become("Gelu", {node.input(0) + node.input(1)}); }

void expand_fast_gelu(ImportContext& node) {
  node.become("GeluTanh", {node.has_input(1) ? node.input(0) + node.input(1) : node.input(0)});
}

void expand_softsign(ImportContext& node) { node.set_output(0, node.input(0) / (apply("Abs", node.input(0)) + 1)); }

void expand_shrink(ImportContext& node) {
  const Expr x = node.input(0);
  const float bias = node.attributes.real("bias", 0);
  const float threshold = node.attributes.real("lambd", 0.5F);
  const Expr real = is_float(x->element()) ? x : node.cast(x, ElementType::Float64);
  const Expr upper = where(apply("Greater", real, threshold), x - bias, number_like(x, 0));
  node.set_output(0, where(apply("Less", real, -threshold), x + bias, upper));
}

// From opset 12 an input can ask for training. A `training` of false is then the same as a ratio of 0.
void expand_training_dropout(ImportContext& node, Expr x, Expr ratio, Expr training) {
  ratio = ratio.value == nullptr ? number_like(x, 0.5) : node.cast(ratio, x->element());
  ratio = where(training, ratio, number_like(x, 0));
  Attributes draw;
  if (node.attributes.has("seed")) draw.set({"seed", static_cast<double>(node.attributes.integer("seed"))});
  const Expr kept = apply("GreaterOrEqual", node.onnx("RandomUniformLike", {x}, draw), ratio);
  node.set_outputs({x * node.cast(kept, x->element()) / (1 - ratio), kept});
}

void import_dropout(ImportContext& node) {
  node.ignore({"ratio", "is_test", "seed"});
  const Expr x = node.input(0);
  const Expr ratio = node.optional_input(1);
  if (node.has_input(2) && node.input(2)->scalar() != 0) return expand_training_dropout(node, x, ratio, node.input(2));
  node.set_output(0, x);
  if (!node.wants(1)) return;
  const Expr kept = node.scalar(node.version < 10 ? x->element() : ElementType::Bool, 1);
  node.set_output(1, node.emit("Expand", {kept, node.shape_of(x)}));
}

constexpr Importer kImporters[] = {
    {"Neg", 1, import_neg},
    {"Abs", 1, import_abs},
    {"Sign", 9, import_function},
    {"Floor", 1, import_function},
    {"Ceil", 1, import_function},
    {"Round", 11, import_function},
    {"Reciprocal", 1, import_function},
    {"Sqrt", 1, import_function},
    {"Exp", 1, import_function},
    {"Log", 1, import_function},
    {"Erf", 9, import_function},
    {"Sin", 7, import_function},
    {"Cos", 7, import_function},
    {"Tan", 7, import_function},
    {"Asin", 7, import_function},
    {"Acos", 7, import_function},
    {"Atan", 7, import_function},
    {"Sinh", 9, import_function},
    {"Cosh", 9, import_function},
    {"Tanh", 1, import_function},
    {"Asinh", 9, import_function},
    {"Acosh", 9, import_function},
    {"Atanh", 9, import_function},
    {"Sigmoid", 1, import_function},
    {"Softplus", 1, import_function},
    {"Mish", 18, import_function},
    {"Clip", 1, import_clip_1},
    {"Clip", 11, import_clip},
    {"Relu", 1, import_relu},
    {"LeakyRelu", 1, import_leaky_relu},
    {"ThresholdedRelu", 1, expand_thresholded_relu},
    {"Elu", 1, import_elu},
    {"Selu", 1, import_selu},
    {"Celu", 12, expand_celu},
    {"HardSigmoid", 1, import_hard_sigmoid},
    {"HardSwish", 14, import_hard_swish},
    {"Swish", 24, import_swish},
    {"Gelu", 20, import_gelu},
    {"Softsign", 1, expand_softsign},
    {"Shrink", 9, expand_shrink},
    {"Dropout", 1, import_dropout},
    {"Gelu", 1, import_function, kMicrosoftDomain},
    {"BiasGelu", 1, expand_bias_gelu, kMicrosoftDomain},
    {"FastGelu", 1, expand_fast_gelu, kMicrosoftDomain},
    {"QuickGelu", 1, import_quick_gelu, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> unary_importers() { return kImporters; }

}  // namespace tenrec
