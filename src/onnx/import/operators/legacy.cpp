// ONNX's early experimental operators, which opset 10 dropped. Files from Windows ML and Custom Vision hold them.
#include "onnx/import/importer_table.h"
#include "onnx/import/operators/formulas.h"

namespace tenrec {
namespace {

void expand_affine(ImportContext& node) {
  node.set_output(0, node.input(0) * node.attributes.real("alpha", 1) + node.attributes.real("beta", 0));
}

void expand_scale(ImportContext& node) { node.set_output(0, node.input(0) * node.attributes.real("scale", 1)); }

// alpha * f(beta * x)
void expand_scaled_function(ImportContext& node) {
  const Expr y = apply(node.op == "ScaledTanh" ? "Tanh" : "Softplus", node.input(0) * node.attributes.real("beta"));
  node.set_output(0, y * node.attributes.real("alpha"));
}

void expand_image_scaler(ImportContext& node) {
  const Expr x = node.input(0);
  require(x->rank() >= 2, "it takes images, not {}", x->type);
  Expr y = x * node.attributes.real("scale", 1);
  if (node.attributes.has("bias")) {
    const Expr biases =
        shaped(node.constant(Tensor::of_floats(node.attributes.floats("bias"))), {node.size_of(x, 1)}, "bias");
    y = y + node.cast(with_trailing_axes(biases, static_cast<int64_t>(x->rank()) - 2), x->element());
  }
  node.set_output(0, y);
}

// `border` is left, top, right and bottom. `scale`, a height and a width, overrides the last two.
void expand_crop(ImportContext& node) {
  const Ints& border = node.attributes.ints("border");
  const Ints& scale = node.attributes.ints("scale");
  require(border.size() == 4 && (scale.empty() || scale.size() == 2), "border must have 4 numbers, and scale 2");
  const Expr x = of_rank(node.input(0), 4, "the image");
  const Expr before = node.ints({border[1], border[0]});
  const Expr after = scale.empty() ? node.ints({border[3], border[2]})
                                   : node.slice(node.shape_of(x), 0, 2) - before - node.ints(scale);
  const Expr borders = bounded(node.concat({before, after}), node.integer(INT32_MAX), "the border");
  node.become("Pad", {x, 0 - borders, nullptr, node.ints({2, 3})});
}

void import_dynamic_slice(ImportContext& node) {
  node.become("Slice", {node.input(0), node.input(1), node.input(2), node.optional_input(3)});
}

void expand_early_mean_variance_norm(ImportContext& node) {
  const Expr x = node.input(0);
  Ints axes = axis_range(0, x->rank());
  if (!node.attributes.flag("across_channels") && axes.size() > 1) axes.erase(1);
  node.set_output(0, node.attributes.flag("normalize_variance", true)
                         ? node.onnx("MeanVarianceNormalization", {x}, {{"axes", axes}})
                         : x - reduce("ReduceMean", x, axes));
}

constexpr Importer kImporters[] = {
    {"Affine", 1, expand_affine},
    {"Affine", 10, nullptr},
    {"Crop", 1, expand_crop},
    {"Crop", 10, nullptr},
    {"DynamicSlice", 1, import_dynamic_slice},
    {"DynamicSlice", 10, nullptr},
    {"ImageScaler", 1, expand_image_scaler},
    {"ImageScaler", 10, nullptr},
    {"MeanVarianceNormalization", 1, expand_early_mean_variance_norm},
    {"ParametricSoftplus", 1, expand_scaled_function},
    {"ParametricSoftplus", 10, nullptr},
    {"Scale", 1, expand_scale},
    {"Scale", 10, nullptr},
    {"ScaledTanh", 1, expand_scaled_function},
    {"ScaledTanh", 10, nullptr},
};

}  // namespace

std::span<const Importer> legacy_importers() { return kImporters; }

}  // namespace tenrec
