#include <algorithm>
#include <cmath>

#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"
#include "onnx/import/operators/windows.h"
#include "ops/matmul.h"

// Convolutions and matrix products, and the forms in which ONNX Runtime's optimiser saves them.
namespace tenrec {
namespace {

size_t convolved_rank(ImportContext& node) {
  const size_t rank = node.input(node.input(0)->has_rank() ? 0 : 1)->rank();
  require(rank > 2, "the input has {} axes, but must have at least three", rank);
  return rank;
}

// Core convolutions are channels-last.
Expr convolve(ImportContext& node, std::string_view op, const Conv& conv, size_t bias = 2) {
  const size_t rank = convolved_rank(node);
  Values inputs{node.enter_channels_last(node.input(0), rank), node.input(1)};
  if (node.has_input(bias)) inputs.push_back(node.input(bias));
  return node.leave_channels_last(node.emit(op, inputs, conv), rank);
}

Expr expand_conv(ImportContext& node) {
  return convolve(node, "Conv", read_conv(node.attributes, convolved_rank(node), *node.input(1)));
}

void import_conv(ImportContext& node) { node.set_output(0, expand_conv(node)); }

Conv read_transposed_conv(ImportContext& node, const Attributes& attributes) {
  Conv conv = read_conv(attributes, convolved_rank(node), *node.input(1));
  const size_t rank = conv.window.rank();
  conv.output_padding = attributes.ints("output_padding");
  const Ints& shape = attributes.ints("output_shape");
  // Some exporters list the batch and the channels too.
  conv.output_shape.append(shape.slice(shape.size() == rank + 2 ? 2 : 0));
  const auto check = [rank](const char* name, const Ints& list) {
    require(list.empty() || (list.size() == rank && *std::min_element(list.begin(), list.end()) >= 0),
            "{} is {}, but must be {} sizes", name, list, rank);
  };
  check("output_padding", conv.output_padding);
  check("output_shape", conv.output_shape);
  return conv;
}

// Opset 1's formula for splitting an odd padding contradicts its own prose. Opset 11 corrected it, and serves for both.
void import_conv_transpose(ImportContext& node) {
  node.set_output(0, convolve(node, "ConvTranspose", read_transposed_conv(node, node.attributes)));
}

// Pads only crop the result, and `auto_pad` overrides them.
void expand_conv_transpose_with_dynamic_pads(ImportContext& node) {
  const Conv conv = read_transposed_conv(
      node, node.attributes.only({"auto_pad", "dilations", "group", "kernel_shape", "output_padding", "strides"}));
  Expr y = convolve(node, "ConvTranspose", conv, 3);
  if (node.has_input(2) && conv.window.auto_pad == Window::AutoPad::NotSet) {
    const Expr pads = bounded(node.input(2), node.integer(INT32_MAX), "the pad");
    y = node.emit("Pad", {y, 0 - pads, nullptr, node.ints(axis_range(2, y->rank()))});
  }
  node.set_output(0, y);
}

void import_matmul(ImportContext& node) { node.become("MatMul", {node.input(0), node.input(1)}); }

Expr scaled(Expr x, float factor) { return factor == 1 ? x : x * factor; }

Expr multiply(ImportContext& node, Value* a, Value* b) {
  return node.emit(
      "MatMul", {a, b},
      MatMul{.transpose_a = node.attributes.flag("transA"), .transpose_b = node.attributes.flag("transB")});
}

Expr expand_gemm(ImportContext& node) {
  node.ignore({"broadcast"});
  for (const Expr operand : {node.input(0), node.input(1)}) {
    require(!operand->has_rank() || operand->rank() == 2, "an operand is {}, but must be a matrix", operand->type);
  }
  const Expr product = multiply(node, node.input(0), node.input(1));
  const float alpha = node.attributes.real("alpha", 1);
  const float beta = node.attributes.real("beta", 1);
  const ElementType type = product->element();
  const bool leaves_integers = is_integer(type) && (alpha != std::trunc(alpha) || beta != std::trunc(beta));
  const ElementType working = leaves_integers ? ElementType::Float64 : type;

  Expr y = scaled(node.cast(product, working), alpha);
  if (node.has_input(2) && beta != 0) y = y + scaled(node.cast(node.input(2), working), beta);
  if (y->has_rank() && product->has_rank()) {
    require(
        y->rank() == 2 && !conflicts(y->dims()[0], product->dims()[0]) && !conflicts(y->dims()[1], product->dims()[1]),
        "C doesn't broadcast to a product of shape {}", product->dims());
  }
  return node.cast(y, type);
}

void import_gemm(ImportContext& node) { node.set_output(0, expand_gemm(node)); }

void finish_with_activation(ImportContext& node, const Values& inputs, const Attributes& parameters) {
  const std::string_view activation = node.attributes.string("activation", "");
  node.set_output(0, activation.empty() ? inputs[0] : node.onnx(activation, inputs, parameters).value);
}

void import_fused_conv(ImportContext& node) {
  Expr y = expand_conv(node);
  if (node.has_input(3)) y = y + node.input(3);
  const std::span<const float> numbers = node.attributes.floats("activation_params");
  require(numbers.size() <= 2, "activation_params has {} numbers, but may have two at most", numbers.size());
  Values inputs{y};
  Attributes parameters;
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (node.attributes.string("activation") == "Clip") {
      inputs.push_back(node.scalar(y->element(), numbers[index]));
    } else {
      parameters.set({index == 0 ? "alpha" : "beta", numbers[index]});
    }
  }
  finish_with_activation(node, inputs, parameters);
}

void import_fused_gemm(ImportContext& node) {
  constexpr std::string_view kPrefix = "activation_";
  Attributes parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (node.attributes.has(name)) parameters.set({name.substr(kPrefix.size()), node.attributes.real(name)});
  }
  finish_with_activation(node, {expand_gemm(node)}, parameters);
}

// transBatch says that the first axis belongs just before the last.
Expr batch_first(ImportContext& node, Expr x, std::string_view flag) {
  if (!node.attributes.flag(flag)) return x;
  require(x->rank() > 2, "{} is set for an operand without batch axes", flag);
  Ints permutation = axis_range(1, x->rank());
  permutation.insert(x->rank() - 2, 0);
  return node.transpose(x, permutation);
}

void import_fused_matmul(ImportContext& node) {
  const Expr a = batch_first(node, node.input(0), "transBatchA");
  const Expr b = batch_first(node, node.input(1), "transBatchB");
  node.set_output(0, scaled(multiply(node, a, b), node.attributes.real("alpha", 1)));
}

constexpr Importer kImporters[] = {
    {"Conv", 1, import_conv},
    {"ConvTranspose", 1, import_conv_transpose},
    {"Gemm", 1, import_gemm},
    {"MatMul", 1, import_matmul},
    {"FusedConv", 1, import_fused_conv, kMicrosoftDomain},
    {"FusedGemm", 1, import_fused_gemm, kMicrosoftDomain},
    {"FusedMatMul", 1, import_fused_matmul, kMicrosoftDomain},
    {"TransposeMatMul", 1, import_fused_matmul, kMicrosoftDomain},
    {"SparseToDenseMatMul", 1, import_fused_matmul, kMicrosoftDomain},
    {"ConvTransposeWithDynamicPads", 1, expand_conv_transpose_with_dynamic_pads, kMicrosoftDomain},
};

}  // namespace

std::span<const Importer> product_importers() { return kImporters; }

}  // namespace tenrec
