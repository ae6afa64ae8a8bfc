#include "kernels/sampling/region_pool.h"

#include "kernels/guarded_floats.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kHeight = 6;
constexpr size_t kWidth = 8;

// Linear, so that the mean over a bin is the value at its centre, and the maximum that at its far corner.
double ramp(double image, double row, double column, size_t channel) {
  return image * 100 + row * 10 + column - 50.0 * channel;
}

GuardedFloats<> two_ramps(size_t channels) {
  GuardedFloats x(2 * kHeight * kWidth * channels);
  for (size_t pixel = 0; pixel < 2 * kHeight * kWidth; ++pixel) {
    const size_t row = pixel / kWidth;
    for (size_t channel = 0; channel < channels; ++channel) {
      x[pixel * channels + channel] = ramp(row < kHeight ? 0 : 1, row % kHeight, pixel % kWidth, channel);
    }
  }
  return x;
}

TEST_CASE("roi_align averages each bin, and a region outside the image is zero") {
  const float regions[] = {2, 2, 14, 8, 40, 40, 50, 50};
  const int64_t images[] = {1, 0};
  for (size_t channels = 1; channels <= 9; ++channels) {
    const RoiAlign align{.half_pixel = channels % 2 == 0, .samples = channels % 3};
    const double shift = align.half_pixel ? 0.5 : 0;
    std::vector<double> expected;
    for (const double row : {1.75, 3.25}) {
      for (const double column : {2, 4, 6}) {
        for (size_t channel = 0; channel < channels; ++channel)
          expected.push_back(ramp(1, row - shift, column - shift, channel));
      }
    }
    expected.resize(2 * expected.size());
    GuardedFloats y(expected.size());
    roi_align({kHeight, kWidth, channels, 2, 2, 3, 0.5F}, align, two_ramps(channels).data(), regions, images, y.data());
    y.check(expected, 1e-4);
  }
}

TEST_CASE("max_roi_pool takes each bin's maximum, and a bin outside the image is zero") {
  const float region[] = {1, 8, 2, 18, 6};
  for (size_t channels = 1; channels <= 9; ++channels) {
    std::vector<double> expected;
    for (const double row : {2, 3}) {
      for (const double column : {5, 7, 9}) {
        for (size_t channel = 0; channel < channels; ++channel)
          expected.push_back(column < kWidth ? ramp(1, row, column, channel) : 0);
      }
    }
    GuardedFloats y(expected.size());
    max_roi_pool({kHeight, kWidth, channels, 1, 2, 3, 0.5F}, two_ramps(channels).data(), region, y.data());
    y.check(expected, 0);
  }
}

}  // namespace
}  // namespace tenrec::kernels
