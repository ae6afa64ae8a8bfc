#include "kernels/sampling/region_pool.h"

#include <algorithm>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

namespace tenrec::kernels {
namespace {

// Calls `body(region, row, column, pixel)` for each pixel of the result.
[[gnu::noinline]] void for_each_bin(const RegionPool& pool, float* y,
                                    FunctionRef<void(size_t, float, float, float*)> body) {
  const size_t bins = pool.pooled_height * pool.pooled_width;
  parallel_for(pool.regions * bins, 100 + 4 * pool.channels, [&](size_t begin, size_t end, size_t) {
    for (size_t bin = begin; bin < end; ++bin) {
      const size_t row = bin % bins / pool.pooled_width;
      body(bin / bins, static_cast<float>(row), static_cast<float>(bin % pool.pooled_width), y + bin * pool.channels);
    }
  });
}

// y = y + weight * x, or the larger of the two terms.
[[gnu::noinline]] void accumulate(bool larger, const float* x, float weight, float* y, size_t channels) {
  for (size_t at = 0; at < channels; at += kLanes) {
    const F32x4 term = load(x + at) * weight;
    store_up_to(y + at, larger ? maximum(load(y + at), term) : load(y + at) + term, channels - at);
  }
}

// The evenly spaced samples of one bin along one axis. Those from `begin` to `end` are near enough to the image to
// count.
struct Samples {
  [[gnu::noinline]] Samples(const RoiAlign& align, float from, float to, float bin, size_t bins, size_t extent)
      : last(static_cast<float>(extent - 1)) {
    const float bin_size = (align.half_pixel ? to - from : std::max(to - from, 1.0F)) / static_cast<float>(bins);
    count = align.samples != 0 ? static_cast<float>(align.samples) : std::max(std::ceil(bin_size), 0.0F);
    start = from - (align.half_pixel ? 0.5F : 0) + bin * bin_size;
    spacing = bin_size / count;
    end = static_cast<size_t>(count);
    while (begin < end && !is_near(begin)) ++begin;
    while (begin < end && !is_near(end - 1)) --end;
  }

  float position(size_t sample) const { return start + (static_cast<float>(sample) + 0.5F) * spacing; }
  bool is_near(size_t sample) const { return position(sample) >= -1 && position(sample) <= last + 1; }
  bool all_near() const { return count > 0 && static_cast<float>(end - begin) == count; }

  // Each sample has two taps, numbered `2 * sample` and the next.
  [[gnu::noinline]] std::pair<size_t, float> index_and_weight(size_t tap) const {
    const float inside = std::clamp(position(tap / 2), 0.0F, last);
    const float low = std::floor(inside);
    if (tap % 2 == 0) return {static_cast<size_t>(low), 1 - (inside - low)};
    return {static_cast<size_t>(std::min(low + 1, last)), inside - low};
  }

  float last;
  float count;
  float start;
  float spacing;
  size_t begin = 0;
  size_t end;
};

// The pixels that a bin covers along one axis, as a first and an end.
[[gnu::noinline]] std::pair<size_t, size_t> covered(float from, float to, float bin, size_t bins, size_t extent) {
  const float first = std::round(from);
  const float bin_size = std::max(std::round(to) - first + 1, 1.0F) / static_cast<float>(bins);
  const auto inside = [&](float offset) {
    return std::min(static_cast<size_t>(std::max(first + offset, 0.0F)), extent);
  };
  return {inside(std::floor(bin * bin_size)), inside(std::ceil((bin + 1) * bin_size))};
}

}  // namespace

// As ONNX defines it, the maximum is over the weighted taps rather than over the interpolated samples.
void roi_align(const RegionPool& pool, const RoiAlign& align, const float* x, const float* regions,
               const int64_t* images, float* y) {
  for_each_bin(pool, y, [&](size_t region, float row, float column, float* pixel) {
    const F32x4 box = load(regions + 4 * region) * pool.scale;
    const Samples across(align, box[0], box[2], column, pool.pooled_width, pool.width);
    const Samples down(align, box[1], box[3], row, pool.pooled_height, pool.height);
    const float share = align.maximum ? 1 : 1 / (across.count * down.count);
    const size_t image_top = static_cast<size_t>(images[region]) * pool.height;
    std::fill_n(pixel, pool.channels, align.maximum && across.all_near() && down.all_near() ? -INFINITY : 0);
    for (size_t row_tap = 2 * down.begin; row_tap < 2 * down.end; ++row_tap) {
      const auto [top, row_weight] = down.index_and_weight(row_tap);
      for (size_t column_tap = 2 * across.begin; column_tap < 2 * across.end; ++column_tap) {
        const auto [left, column_weight] = across.index_and_weight(column_tap);
        accumulate(align.maximum, x + ((image_top + top) * pool.width + left) * pool.channels,
                   row_weight * column_weight * share, pixel, pool.channels);
      }
    }
  });
}

void max_roi_pool(const RegionPool& pool, const float* x, const float* regions, float* y) {
  for_each_bin(pool, y, [&](size_t region, float row, float column, float* pixel) {
    const F32x4 box = load(regions + 5 * region + 1) * pool.scale;
    const auto [left, right] = covered(box[0], box[2], column, pool.pooled_width, pool.width);
    const auto [top, bottom] = covered(box[1], box[3], row, pool.pooled_height, pool.height);
    const size_t image_top = static_cast<size_t>(regions[5 * region]) * pool.height;
    std::fill_n(pixel, pool.channels, left < right && top < bottom ? -INFINITY : 0);
    for (size_t down = top; down < bottom; ++down) {
      for (size_t across = left; across < right; ++across) {
        accumulate(true, x + ((image_top + down) * pool.width + across) * pool.channels, 1, pixel, pool.channels);
      }
    }
  });
}

}  // namespace tenrec::kernels
