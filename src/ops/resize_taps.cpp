#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "kernels/sampling/cubic_filter.h"
#include "ops/resize.h"

namespace tenrec {
namespace {

using enum Resize::Coordinates;
using enum Resize::Rounding;

double source_position(const Resize& resize, const ResizedAxis& axis, double position) {
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  // A scale such as 0.6 is only near to that in float32. Rounding alike makes 3 / 0.6 the 5 that was meant.
  const auto unscaled = [&](double length) {
    const double quotient = length * axis.length / axis.scaled_length;
    const bool round = resize.mode == Resize::Mode::Nearest && axis.length == 1 && quotient < 0x1p16;
    return round ? static_cast<float>(quotient) : quotient;
  };
  switch (resize.coordinates) {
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

double nearest_index(Resize::Rounding rounding, double position, bool shrinking) {
  if (rounding == HalfDown) return std::ceil(position - 0.5);
  if (rounding == HalfUp) return std::floor(position + 0.5);
  return rounding == Ceil || (rounding == CeilIfShrinking && shrinking) ? std::ceil(position) : std::floor(position);
}

// Appends the weights of the inputs around `position`. A tap outside the input adds its weight to the edge's.
kernels::Taps weigh(const Resize& resize, double position, double last, double narrowing,
                    std::vector<double>& weights) {
  const bool cubic = resize.mode == Resize::Mode::Cubic;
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
    if (resize.exclude_outside && (index < 0 || index > last)) continue;
    const double distance = std::abs(index - position) * narrowing;
    const double weight = cubic ? kernels::cubic_weight(distance, resize.cubic_parameter) : 1 - distance;
    weights[taps.weights + static_cast<size_t>(std::clamp(index, 0.0, last) - first)] += weight;
    total += weight;
  }
  for (size_t tap = taps.weights; tap < weights.size() && total != 0; ++tap) weights[tap] /= total;
  return taps;
}

kernels::FilterAxis resize_taps(const Resize& resize, const ResizedAxis& axis) {
  if (axis.changes_nothing()) return {};

  const double scale = axis.scaled_length / axis.length;
  const auto last = static_cast<double>(axis.input - 1);
  kernels::FilterAxis table{.outputs = std::vector<kernels::Taps>(axis.output)};
  for (size_t output = 0; output < axis.output; ++output) {
    const double position = source_position(resize, axis, static_cast<double>(output));
    const bool is_inside = position >= 0 && position <= last;
    if (resize.coordinates == TfCropAndResize && !is_inside) continue;
    if (resize.mode == Resize::Mode::Nearest) {
      const double index = std::clamp(nearest_index(resize.rounding, position, scale < 1), 0.0, last);
      table.outputs[output] = {.first = static_cast<uint32_t>(index), .count = 1};
    } else {
      table.outputs[output] = weigh(resize, position, last, resize.antialias ? std::min(scale, 1.0) : 1, table.weights);
    }
  }
  return table;
}

}  // namespace

std::vector<kernels::FilterAxis> resize_tables(const ConcreteNode& concrete) {
  const SmallVector<ResizedAxis> axes = resized_axes(concrete);
  std::vector<kernels::FilterAxis> tables(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) tables[axis] = resize_taps(concrete.node.as<Resize>(), axes[axis]);
  return tables;
}

}  // namespace tenrec
