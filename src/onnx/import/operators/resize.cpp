#include <cmath>

#include "onnx/import/importer_table.h"
#include "ops/resize.h"

namespace tenrec {
namespace {

// Integers are interpolated as floats, and then rounded and saturated.
void resize(ImportContext& node, Values inputs, const Resize& parameters) {
  const ElementType type = inputs[Resize::kInput]->element();
  if (!is_integer(type) || parameters.mode == Resize::Mode::Nearest) return node.become("Resize", inputs, parameters);

  const auto bits = static_cast<int>(encoded_bits(type));
  const ElementType wide = bits <= 8 ? ElementType::Float32 : ElementType::Float64;
  const double limit = std::ldexp(1.0, is_signed_integer(type) ? bits - 1 : bits);
  inputs[Resize::kInput] = node.cast(inputs[Resize::kInput], wide);
  const Expr rounded = node.onnx("Round", {node.emit("Resize", inputs, parameters)});
  const Expr lowest = node.scalar(wide, is_signed_integer(type) ? -limit : 0);
  const Expr highest = node.scalar(wide, std::floor(limit * (1 - 0x1p-53)));
  node.set_output(0, node.cast(node.onnx("Clip", {rounded, lowest, highest}), type));
}

void resize_by_scales(ImportContext& node, Value* scales) {
  const bool nearest = node.attributes.choice("mode", {"nearest", "linear", "bilinear"}) == 0;
  resize(node, {node.input(0), nullptr, scales},
         {.mode = nearest ? Resize::Mode::Nearest : Resize::Mode::Linear,
          .coordinates = Resize::Coordinates::Asymmetric,
          .rounding = Resize::Rounding::CeilIfShrinking});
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
  const Attributes& attributes = node.attributes;
  const Resize parameters{.axes = attributes.ints("axes"),
                          .mode = static_cast<Resize::Mode>(attributes.choice("mode", {"nearest", "linear", "cubic"})),
                          .coordinates = static_cast<Resize::Coordinates>(attributes.choice(
                              "coordinate_transformation_mode",
                              {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                               "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
                          .rounding = static_cast<Resize::Rounding>(attributes.choice(
                              "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
                          .aspect_policy = static_cast<Resize::AspectPolicy>(
                              attributes.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"})),
                          .cubic_parameter = attributes.real("cubic_coeff_a", -0.75),
                          .extrapolation_value = attributes.real("extrapolation_value", 0),
                          .exclude_outside = attributes.flag("exclude_outside"),
                          .antialias = attributes.flag("antialias")};
  Values inputs{node.input(0), node.optional_input(1), node.optional_input(2), node.optional_input(3)};
  if (parameters.coordinates != Resize::Coordinates::TfCropAndResize) inputs[Resize::kRoi] = nullptr;
  resize(node, inputs, parameters);
}

constexpr Importer kImporters[] = {
    {"Upsample", 1, import_upsample_1}, {"Upsample", 7, import_upsample_7}, {"Upsample", 9, import_resize_10},
    {"Resize", 10, import_resize_10},   {"Resize", 11, import_resize},
};

}  // namespace

std::span<const Importer> resize_importers() { return kImporters; }

}  // namespace tenrec
