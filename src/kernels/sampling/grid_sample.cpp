#include "kernels/sampling/grid_sample.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/limits.h"
#include "base/thread_pool.h"
#include "kernels/sampling/grid_taps.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// For one number or a vector of them.
template <class T, class Extent>
TENREC_INLINE T to_pixels(GridUnits units, T coordinate, Extent extent) {
  if (units == GridUnits::Pixels) return coordinate;
  return units == GridUnits::CornerCentres ? (coordinate + 1) / 2 * (extent - 1) : ((coordinate + 1) * extent - 1) / 2;
}

// Adds to `y` every combination of one tap from each of `axes` axes.
template <class T>
[[gnu::noinline]] void add_taps(const AxisTaps* taps, size_t axes, const T* x, double weight, T* y, size_t channels) {
  for (size_t tap = 0; tap < taps->count; ++tap) {
    const T* from = x + taps->offsets[tap];
    const double product = weight * taps->weights[tap];
    if (axes > 1) {
      add_taps(taps + 1, axes - 1, from, product, y, channels);
    } else {
      for (size_t channel = 0; channel < channels; ++channel) y[channel] += from[channel] * static_cast<T>(product);
    }
  }
}

template <class T>
[[gnu::noinline]] void sample_anyhow(const GridSample& sampling, const T* x, const T* grid, T* y, size_t count) {
  const size_t axes = sampling.extents.size();
  std::array<AxisTaps, kMaxRank> taps;
  std::fill_n(y, count * sampling.channels, T{0});
  for (size_t point = 0; point < count; ++point) {
    size_t stride = sampling.channels;
    for (size_t axis = axes; axis-- > 0;) {
      const size_t extent = sampling.extents[axis];
      taps[axis] = taps_around(sampling, to_pixels(sampling.units, *grid++, static_cast<T>(extent)), extent, stride);
      stride *= extent;
    }
    add_taps(taps.data(), axes, x, 1, y + point * sampling.channels, sampling.channels);
  }
}

// Two axes, linear, without reflection. The lanes of the geometry are left, top, right and bottom.
[[gnu::noinline]] void sample_bilinear(const GridSample& sampling, const float* x, const float* grid, float* y,
                                       size_t count) {
  const size_t channels = sampling.channels;
  const auto height = static_cast<float>(sampling.extents[0]);
  const auto width = static_cast<float>(sampling.extents[1]);
  const F32x4 extents{width, height, width, height};
  const auto pixel = static_cast<uint32_t>(channels);
  const auto row = static_cast<uint32_t>(channels * sampling.extents[1]);
  const U32x4 strides{pixel, row, pixel, row};
  const I32x4 never_padding = splat(sampling.padding == SamplePadding::Border ? 1 : 0) != 0;
  const GridUnits units = sampling.units;

  for (size_t point = 0; point < count; ++point, grid += 2, y += channels) {
    const F32x4 unbounded = to_pixels(units, F32x4{grid[0], grid[1], grid[0], grid[1]}, extents);
    const F32x4 position = at_most(at_least(unbounded, splat(-2)), extents);
    const F32x4 index = __builtin_elementwise_floor(position) + F32x4{0, 0, 1, 1};
    const F32x4 share = 1 - absolute(position - index);
    // With the bound first, NaN becomes a valid index. It reaches the result through the weights.
    const F32x4 inside = at_most(at_least(splat(0), index), extents - 1);
    const U32x4 offsets = std::bit_cast<U32x4>(__builtin_convertvector(inside, I32x4)) * strides;
    const I32x4 reads = (index == inside) | never_padding;
    const F32x4 weights =
        __builtin_shufflevector(share, share, 0, 2, 0, 2) * __builtin_shufflevector(share, share, 1, 1, 3, 3);
    // Padding is masked rather than given no weight, which would turn an infinite neighbour into NaN.
    const auto corner = [&](int across, int down, size_t at) {
      const F32x4 value = load(x + offsets[across] + offsets[down] + at);
      const int32_t mask = reads[across] & reads[down];
      return std::bit_cast<F32x4>(std::bit_cast<I32x4>(value) & mask);
    };
    for (size_t at = 0; at < channels; at += kLanes) {
      const F32x4 top = multiply_add(corner(0, 1, at), splat(weights[0]), corner(2, 1, at) * splat(weights[1]));
      const F32x4 bottom = multiply_add(corner(0, 3, at), splat(weights[2]), corner(2, 3, at) * splat(weights[3]));
      store_up_to(y + at, top + bottom, channels - at);
    }
  }
}

template <class T>
void sample_images(const GridSample& sampling, const T* x, const T* grid, T* y,
                   void (*sample)(const GridSample&, const T*, const T*, T*, size_t)) {
  size_t image_size = sampling.channels;
  for (const size_t extent : sampling.extents) image_size *= extent;
  parallel_for(sampling.batch * sampling.points, 30 + 2 * sampling.channels, [&](size_t begin, size_t end, size_t) {
    while (begin < end) {
      const size_t image = begin / sampling.points;
      const size_t count = std::min(end, (image + 1) * sampling.points) - begin;
      sample(sampling, x + image * image_size, grid + begin * sampling.extents.size(), y + begin * sampling.channels,
             count);
      begin += count;
    }
  });
}

}  // namespace

void grid_sample(const GridSample& sampling, const float* x, const float* grid, float* y) {
  // Beyond this, float32 can't tell neighbouring indices apart.
  constexpr size_t kLongest = size_t{1} << std::numeric_limits<float>::digits;
  const bool bilinear = sampling.extents.size() == 2 && sampling.interpolation == Interpolation::Linear &&
                        sampling.padding != SamplePadding::Reflection &&
                        std::max(sampling.extents[0], sampling.extents[1]) < kLongest;
  sample_images(sampling, x, grid, y, bilinear ? sample_bilinear : sample_anyhow<float>);
}

void grid_sample(const GridSample& sampling, const double* x, const double* grid, double* y) {
  sample_images(sampling, x, grid, y, sample_anyhow<double>);
}

}  // namespace tenrec::kernels
