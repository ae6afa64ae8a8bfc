#include <algorithm>
#include <cmath>

#include "kernels/sampling/cubic_filter.h"
#include "kernels/sampling/grid_taps.h"

namespace tenrec::kernels {
namespace {

constexpr double kCubicParameter = -0.75;

double reflect(GridUnits units, double position, double last) {
  const double low = units == GridUnits::OuterEdges ? -0.5 : 0;
  const double span = last - 2 * low;
  if (span == 0) return 0;
  return low + span - std::abs(std::fmod(std::abs(position - low), 2 * span) - span);
}

}  // namespace

AxisTaps taps_around(const GridSample& sampling, double position, size_t extent, size_t stride) {
  const auto last = static_cast<double>(extent - 1);
  const bool nearest = sampling.interpolation == Interpolation::Nearest;
  const int reach = sampling.interpolation == Interpolation::Cubic ? 2 : 1;
  // All positions this far outside sample alike.
  position = sampling.padding == SamplePadding::Reflection ? reflect(sampling.units, position, last)
                                                           : std::clamp(position, -3.0, last + 3);
  if (std::isnan(position)) return {.count = 1, .offsets = {}, .weights = {position}};

  AxisTaps taps;
  for (int tap = 1 - reach; tap <= (nearest ? 0 : reach); ++tap) {
    double index = nearest ? std::nearbyint(position) : std::floor(position) + tap;
    const double distance = std::abs(position - index);
    if (index < 0 || index > last) {
      if (sampling.padding == SamplePadding::Zeros) continue;
      if (sampling.padding == SamplePadding::Reflection) index = reflect(sampling.units, index, last);
    }
    taps.offsets[taps.count] = static_cast<size_t>(std::clamp(index, 0.0, last)) * stride;
    taps.weights[taps.count++] = nearest ? 1 : reach == 2 ? cubic_weight(distance, kCubicParameter) : 1 - distance;
  }
  return taps;
}

}  // namespace tenrec::kernels
