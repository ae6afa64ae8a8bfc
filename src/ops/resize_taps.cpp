#include "ops/resize_taps.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "kernels/sampling/cubic_filter.h"

namespace tenrec {
namespace {

using enum ResizeMethod::Coordinates;
using enum ResizeMethod::Rounding;

double source_position(const ResizeMethod& method, const ResizedAxis& axis, double position) {
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  // A scale such as 0.6 is only near to that in float32. Rounding alike makes 3 / 0.6 the 5 that was meant.
  const auto unscaled = [&](double length) {
    const double quotient = length * axis.length / axis.scaled_length;
    const bool round = method.mode == ResizeMethod::Mode::Nearest && axis.length == 1 && quotient < 0x1p16;
    return round ? static_cast<float>(quotient) : quotient;
  };
  switch (method.coordinates) {
    case HalfPixel: return unscaled(position + 0.5) - 0.5;
    case HalfPixelSymmetric: return (input - unscaled(output)) / 2 + unscaled(position + 0.5) - 0.5;
    case PytorchHalfPixel: return output > 1 ? unscaled(position + 0.5) - 0.5 : 0;
    case AlignCorners: return output > 1 ? position * (input - 1) / (output - 1) : 0;
    case Asymmetric: return unscaled(position);
    case TfHalfPixelForNearest: return unscaled(position + 0.5);
    case TfCropAndResize: break;
  }
  if (output == 1) return (axis.start + axis.end) * (input - 1) / 2;
  return axis.start * (input - 1) + position * (axis.end - axis.start) * (input - 1) / (output - 1);
}

double nearest_index(ResizeMethod::Rounding rounding, double position, bool shrinking) {
  if (rounding == HalfDown) return std::ceil(position - 0.5);
  if (rounding == HalfUp) return std::floor(position + 0.5);
  return rounding == Ceil || (rounding == CeilIfShrinking && shrinking) ? std::ceil(position) : std::floor(position);
}

// Appends the weights of the inputs around `position`. A tap outside the input adds its weight to the edge's.
kernels::Taps weigh(const ResizeMethod& method, double position, double last, double narrowing,
                    std::vector<double>& weights) {
  const bool cubic = method.mode == ResizeMethod::Mode::Cubic;
  const double reach = (cubic ? 2 : 1) / narrowing;
  const double low = std::floor(position - reach) + 1;
  const double high = std::ceil(position + reach) - 1;
  const double first = std::clamp(low, 0.0, last);
  const kernels::Taps taps{.first = static_cast<uint32_t>(first),
                           .count = static_cast<uint32_t>(std::clamp(high, 0.0, last) - first + 1),
                           .weights = static_cast<uint32_t>(weights.size())};
  weights.resize(checked_size(uint64_t{taps.weights} + taps.count, sizeof(double)) / sizeof(double));
  double total = 0;
  for (auto tap = static_cast<int64_t>(low); tap <= static_cast<int64_t>(high); ++tap) {
    const auto index = static_cast<double>(tap);
    if (method.exclude_outside && (index < 0 || index > last)) continue;
    const double distance = std::abs(index - position) * narrowing;
    const double weight = cubic ? kernels::cubic_weight(distance, method.cubic_parameter) : 1 - distance;
    weights[taps.weights + static_cast<size_t>(std::clamp(index, 0.0, last) - first)] += weight;
    total += weight;
  }
  for (size_t tap = taps.weights; tap < weights.size() && total != 0; ++tap) weights[tap] /= total;
  return taps;
}

}  // namespace

ResizeMethod::ResizeMethod(const Attributes& attributes)
    : mode(static_cast<Mode>(attributes.choice("mode", {"nearest", "linear", "cubic"}))),
      coordinates(static_cast<Coordinates>(
          attributes.choice("coordinate_transformation_mode",
                            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                             "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
      rounding(static_cast<Rounding>(attributes.choice(
          "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "ceil_if_shrinking"}))),
      cubic_parameter(attributes.real("cubic_coeff_a", -0.75)),
      exclude_outside(attributes.flag("exclude_outside")),
      antialias(attributes.flag("antialias")) {}

kernels::FilterAxis resize_taps(const ResizeMethod& method, const ResizedAxis& axis) {
  const double scale = axis.scaled_length / axis.length;
  if (scale == 1 && axis.start == 0 && axis.end == 1) return {};

  const auto last = static_cast<double>(axis.input - 1);
  kernels::FilterAxis table{.outputs = std::vector<kernels::Taps>(axis.output)};
  for (size_t output = 0; output < axis.output; ++output) {
    const double position = source_position(method, axis, static_cast<double>(output));
    const bool is_inside = position >= 0 && position <= last;
    if (method.coordinates == TfCropAndResize && !is_inside) continue;
    if (method.mode == ResizeMethod::Mode::Nearest) {
      const double index = std::clamp(nearest_index(method.rounding, position, scale < 1), 0.0, last);
      table.outputs[output] = {.first = static_cast<uint32_t>(index), .count = 1};
    } else {
      table.outputs[output] = weigh(method, position, last, method.antialias ? std::min(scale, 1.0) : 1, table.weights);
    }
  }
  return table;
}

}  // namespace tenrec
