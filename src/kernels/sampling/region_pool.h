#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

// Once scaled, a region's coordinates must lie within this of zero.
constexpr float kLargestRegionCoordinate = 0x1p24F;

// Pools regions of x [batch, height, width, channels] into y [regions, pooled_height, pooled_width, channels].
struct RegionPool {
  size_t height = 0;
  size_t width = 0;
  size_t channels = 0;
  size_t regions = 0;
  size_t pooled_height = 0;
  size_t pooled_width = 0;
  float scale = 1;  // From a region's coordinates to pixels.
};

struct RoiAlign {
  bool maximum = false;
  bool half_pixel = true;
  size_t samples = 0;  // Along each side of a bin. 0 takes about one for each pixel.
};

// Each region is left, top, right and bottom, in the image that `images` names.
void roi_align(const RegionPool& pool, const RoiAlign& align, const float* x, const float* regions,
               const int64_t* images, float* y);

// Each region is its image, left, top, right and bottom.
void max_roi_pool(const RegionPool& pool, const float* x, const float* regions, float* y);

}  // namespace tenrec::kernels
