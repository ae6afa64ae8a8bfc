#include "kernels/sampling/grid_sample.h"

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

// Which input an index stands for once padded, or -1 for a zero.
int padded_index(const GridSample& sampling, int index, int extent) {
  if (sampling.padding == SamplePadding::Zeros) return index >= 0 && index < extent ? index : -1;
  if (sampling.padding == SamplePadding::Border || extent == 1) return std::clamp(index, 0, extent - 1);
  const int repeats_edge = sampling.units == GridUnits::OuterEdges ? 1 : 0;
  while (index < 0 || index >= extent)
    index = index < 0 ? -index - repeats_edge : 2 * extent - 2 + repeats_edge - index;
  return index;
}

double filter_at(Interpolation interpolation, double distance) {
  if (interpolation == Interpolation::Nearest) return distance < 0.5 ? 1 : 0;
  if (interpolation == Interpolation::Linear) return std::max(1 - distance, 0.0);
  if (distance < 1) return 1 - 2.25 * std::pow(distance, 2) + 1.25 * std::pow(distance, 3);
  return distance < 2 ? -0.75 * (distance - 1) * std::pow(distance - 2, 2) : 0;
}

// Convolves the endlessly padded image with the filter.
template <class T>
double sample_plainly(const GridSample& sampling, const T* x, size_t size, const T* point, size_t axis = 0) {
  const size_t axes = sampling.extents.size();
  if (axis == axes) return *x;
  const int extent = static_cast<int>(sampling.extents[axis]);
  const double fraction = (point[axes - 1 - axis] + 1.0) / 2;
  const double position = sampling.units == GridUnits::OuterEdges      ? fraction * extent - 0.5
                          : sampling.units == GridUnits::CornerCentres ? fraction * (extent - 1)
                                                                       : point[axes - 1 - axis];
  double sum = 0;
  for (int index = static_cast<int>(position) - 3; index <= position + 3; ++index) {
    const double weight = filter_at(sampling.interpolation, std::abs(index - position));
    const int source = padded_index(sampling, index, extent);
    if (weight != 0 && source >= 0)
      sum += weight * sample_plainly(sampling, x + source * size / extent, size / extent, point, axis + 1);
  }
  return sum;
}

template <class T>
void check_sampling(const GridSample& sampling) {
  size_t size = sampling.channels;
  for (const size_t extent : sampling.extents) size *= extent;
  const size_t points = sampling.batch * sampling.points;
  auto x = GuardedFloats<T>::random(sampling.batch * size);
  auto grid = GuardedFloats<T>::random(points * sampling.extents.size(), sampling.channels % 2 == 0 ? 1.3 : 4);
  std::vector<double> expected;
  for (size_t point = 0; point < points; ++point) {
    for (size_t channel = 0; channel < sampling.channels; ++channel) {
      expected.push_back(sample_plainly(sampling, &x[point / sampling.points * size + channel], size,
                                        &grid[point * sampling.extents.size()]));
    }
  }
  GuardedFloats<T> y(expected.size());
  grid_sample(sampling, x.data(), grid.data(), y.data());
  y.check(expected, 100 * std::numeric_limits<T>::epsilon());
}

TEST_CASE("grid_sample interpolates the padded image in every mode") {
  for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::Cubic, Interpolation::Nearest}) {
    for (const SamplePadding padding : {SamplePadding::Zeros, SamplePadding::Border, SamplePadding::Reflection}) {
      for (const GridUnits units : {GridUnits::OuterEdges, GridUnits::CornerCentres, GridUnits::Pixels}) {
        for (const auto& extents : std::initializer_list<SmallVector<size_t>>{{5}, {3, 4}, {1, 2}, {2, 3, 4}}) {
          for (const size_t channels : {1, 2, 4, 7, 10})
            check_sampling<float>({interpolation, padding, units, 2, extents, channels, 9});
          check_sampling<double>({interpolation, padding, units, 2, extents, 2, 9});
        }
      }
    }
  }
}

TEST_CASE("grid_sample gives NaN for a NaN coordinate and zero far outside, even beside infinity") {
  for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::Cubic, Interpolation::Nearest}) {
    GuardedFloats x(4);
    std::fill_n(x.data(), 4, INFINITY);
    const float grid[] = {NAN, 0, 0, NAN, INFINITY, 0, 0, -1e30F};
    GuardedFloats y(4);
    grid_sample({.interpolation = interpolation, .batch = 1, .extents = {2, 2}, .channels = 1, .points = 4}, x.data(),
                grid, y.data());
    y.check({{NAN, NAN, 0, 0}}, 0);
  }
}

}  // namespace
}  // namespace tenrec::kernels
