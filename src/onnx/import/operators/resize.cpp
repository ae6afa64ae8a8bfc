#include <cmath>

#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

// Integers are interpolated as floats, and then rounded and saturated.
void resize(ImportContext& node, Values inputs, const Attributes& attributes) {
  const ElementType type = inputs[0]->element();
  if (!is_integer(type) || attributes.string("mode", "nearest") == "nearest")
    return node.become("Resize", inputs, attributes);

  const auto bits = static_cast<int>(encoded_bits(type));
  const ElementType wide = bits <= 8 ? ElementType::Float32 : ElementType::Float64;
  const double limit = std::ldexp(1.0, is_signed_integer(type) ? bits - 1 : bits);
  inputs[0] = node.cast(inputs[0], wide);
  const Expr rounded = node.onnx("Round", {node.emit("Resize", inputs, attributes)});
  const Expr lowest = node.scalar(wide, is_signed_integer(type) ? -limit : 0);
  const Expr highest = node.scalar(wide, std::floor(limit * (1 - 0x1p-53)));
  node.set_output(0, node.cast(node.onnx("Clip", {rounded, lowest, highest}), type));
}

void resize_by_scales(ImportContext& node, Value* scales) {
  const bool nearest = node.attributes.choice("mode", {"nearest", "linear", "bilinear"}) == 0;
  resize(node, {node.input(0), nullptr, scales},
         {{"mode", nearest ? "nearest" : "linear"},
          {"coordinate_transformation_mode", "asymmetric"},
          {"nearest_mode", "ceil_if_shrinking"}});
}

void import_upsample_1(ImportContext& node) {
  const float scales[] = {1, 1, node.attributes.real("height_scale"), node.attributes.real("width_scale")};
  resize_by_scales(node, node.constant(Tensor::of_floats(scales)));
}

void import_upsample_7(ImportContext& node) {
  resize_by_scales(node, node.constant(Tensor::of_floats(node.attributes.floats("scales"))));
}

void import_resize_10(ImportContext& node) { resize_by_scales(node, node.input(1)); }

void import_resize(ImportContext& node) {
  const Attributes attributes =
      node.attributes.only({"mode", "coordinate_transformation_mode", "nearest_mode", "cubic_coeff_a",
                            "exclude_outside", "extrapolation_value", "antialias", "axes", "keep_aspect_ratio_policy"});
  Values inputs{node.input(0), node.optional_input(1), node.optional_input(2), node.optional_input(3)};
  if (attributes.string("coordinate_transformation_mode", "") != "tf_crop_and_resize") inputs[1] = nullptr;
  resize(node, inputs, attributes);
}

constexpr Importer kImporters[] = {
    {"Upsample", 1, import_upsample_1}, {"Upsample", 7, import_upsample_7}, {"Upsample", 9, import_resize_10},
    {"Resize", 10, import_resize_10},   {"Resize", 11, import_resize},
};

}  // namespace

std::span<const Importer> resize_importers() { return kImporters; }

}  // namespace tenrec
