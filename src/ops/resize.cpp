#include "ops/resize.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Resize::Input;
using AspectPolicy = Resize::AspectPolicy;

Ints axes_of(const Resize& resize, size_t rank) {
  return resize.axes.empty() ? axis_range(0, rank) : normalize_axes(resize.axes, rank);
}

SmallVector<double> numbers_of(const Tensor& tensor, const char* name, size_t count) {
  require(tensor.count() == count && is_float(tensor.type()), "{} must be {} floats, but is {}", name, count,
          type_of(tensor));
  SmallVector<double> numbers(count);
  for (size_t index = 0; index < count; ++index)
    numbers[index] = tensor.type() == ElementType::Float64 ? tensor.as<double>()[index] : tensor.as<float>()[index];
  return numbers;
}

Dim scaled_size(Dim input, double scale) {
  require(scale > 0 && scale < 0x1p31, "a scale of {} is out of range", scale);
  if (scale == std::floor(scale)) return input * static_cast<int64_t>(scale);
  if (!input.is_number()) return Dim::unknown();
  // In float32, as the scale is: 10 times 0.7 is 7 there, and just under it in float64.
  const float size = static_cast<float>(input.number()) * static_cast<float>(scale);
  require(size < 0x1p62F, "{} scaled by {} is too large", input, scale);
  return static_cast<int64_t>(size);
}

// Which of the resized axes decides the scale of them all.
size_t deciding_axis(AspectPolicy policy, const Ints& lengths, const Ints& sizes) {
  size_t deciding = 0;
  for (size_t index = 0; index < lengths.size(); ++index) {
    require(lengths[index] > 0 && sizes[index] >= 0, "{} can't keep its aspect ratio at sizes {}", lengths, sizes);
    const bool smaller =
        checked_multiply(sizes[index], lengths[deciding]) < checked_multiply(sizes[deciding], lengths[index]);
    if (smaller == (policy == AspectPolicy::NotLarger)) deciding = index;
  }
  return deciding;
}

// Halves round up.
Dims sizes_keeping_aspect(AspectPolicy policy, const Dims& input, const Dims& wanted) {
  const std::optional<Ints> lengths = to_numbers(input);
  const std::optional<Ints> sizes = to_numbers(wanted);
  if (!sizes || !lengths) return unknown_dims(input.size());
  const size_t deciding = deciding_axis(policy, *lengths, *sizes);
  Dims result;
  for (const Dim length : input) {
    result.push_back(floor_divide(wanted[deciding] * length * 2 + input[deciding], input[deciding] * 2));
  }
  return result;
}

void infer_resize(ShapeContext& context) {
  const auto& resize = context.node.as<Resize>();
  if (resize.mode != Resize::Mode::Nearest) context.require_float(kInput);
  const AspectPolicy policy = resize.aspect_policy;
  const Dims& input = context.dims(kInput);
  const Ints axes = axes_of(resize, input.size());
  Dims dims = input;
  for (const int64_t axis : axes) dims[axis] = context.unknown();
  context.set_dims(0, dims);

  // Opset 11 spells an absent input as an empty tensor.
  Dims sizes = context.has(kSizes) ? context.contents(kSizes) : Dims();
  const Dim scale_count = context.has(kScales) ? product(context.dims(kScales)) : 0;
  if (sizes.empty()) {
    require(context.has(kScales), "it needs either scales or sizes");
    const SmallVector<double> scales = numbers_of(context.data(kScales), "scales", axes.size());
    for (size_t index = 0; index < axes.size(); ++index)
      sizes.push_back(scaled_size(input[axes[index]], scales[index]));
  } else {
    require(!conflicts(scale_count, 0), "it takes either scales or sizes, not both");
    require(sizes.size() == axes.size(), "sizes is {}, but must have {} numbers", sizes, axes.size());
    if (policy != AspectPolicy::Stretch) sizes = sizes_keeping_aspect(policy, permuted(input, axes), sizes);
  }
  for (size_t index = 0; index < axes.size(); ++index) {
    if (sizes[index].is_number() || sizes[index].is_increasing()) dims[axes[index]] = sizes[index];
  }
  context.set_dims(0, dims);
}

void alias_resize(const ConcreteNode& resize, Aliases& aliases) {
  if (resize.input(kInput).shape() != resize.output().shape()) return;
  const SmallVector<ResizedAxis> axes = resized_axes(resize);
  if (std::all_of(axes.begin(), axes.end(), [](const ResizedAxis& axis) { return axis.changes_nothing(); }))
    aliases.views.push_back({});
}

constexpr OpDef kOps[] = {{.name = "Resize",
                           .parameters = &kParameterType<Resize>,
                           .shape_inputs = slots(kRoi, kScales, kSizes),
                           .infer = infer_resize,
                           .alias = alias_resize}};

}  // namespace

std::span<const OpDef> resize_ops() { return kOps; }

SmallVector<ResizedAxis> resized_axes(const ConcreteNode& concrete) {
  const Tensor& x = concrete.input(kInput);
  if (x.count() == 0)
    fail(ErrorCode::InvalidModel, "an empty tensor can't be resized to {}",
         concrete.node.origin.as_in_file(to_dims(concrete.output().shape())));
  const auto& resize = concrete.node.as<Resize>();
  const AspectPolicy policy = resize.aspect_policy;
  const Ints axes = axes_of(resize, x.rank());
  const Ints lengths = permuted(x.shape(), axes);
  const Ints sizes = concrete.has(kSizes) ? concrete.input(kSizes).to_ints() : Ints();

  SmallVector<ResizedAxis> all(x.rank());
  for (size_t index = 0; index < axes.size(); ++index) {
    ResizedAxis axis{.input = x.dim(axes[index]), .output = concrete.output().dim(axes[index])};
    if (sizes.empty()) {
      axis.scaled_length = numbers_of(concrete.input(kScales), "scales", axes.size())[index];
    } else {
      const size_t deciding = policy == AspectPolicy::Stretch ? index : deciding_axis(policy, lengths, sizes);
      axis.scaled_length = static_cast<double>(sizes[deciding]);
      axis.length = static_cast<double>(lengths[deciding]);
    }
    if (resize.coordinates == Resize::Coordinates::TfCropAndResize && concrete.has(kRoi)) {
      const SmallVector<double> roi = numbers_of(concrete.input(kRoi), "roi", 2 * axes.size());
      axis.start = roi[index];
      axis.end = roi[axes.size() + index];
    }
    all[axes[index]] = axis;
  }
  return all;
}

}  // namespace tenrec
