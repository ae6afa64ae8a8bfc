#include "kernels/low_bit/grid_search.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd/simd.h"

// Each lane tries a grid of its own, on weights that are divided by their range so that no sum overflows.
namespace tenrec::kernels {
namespace {

constexpr float kLeastRange = 1e-30F;
constexpr F32x4 kLaneNumbers = {0, 1, 2, 3};

// For magnitudes below 2^22.
TENREC_INLINE F32x4 to_whole(F32x4 x) { return (x + constant<0x1.8p23F>()) - constant<0x1.8p23F>(); }

// The sums from which least squares gives the best scale for some codes.
struct Fit {
  TENREC_INLINE void add(F32x4 codes, F32x4 weight, F32x4 importance) {
    const F32x4 counted = codes * importance;
    products += counted * weight;
    squares += counted * codes;
  }

  F32x4 products{};
  F32x4 squares{};
};

struct BestGrid {
  // The squared error is that of all zeros, less what the fit explains.
  TENREC_INLINE void consider(const Fit& fit, F32x4 zero_points) {
    const F32x4 scales = fit.products / fit.squares;
    const F32x4 gains = scales * fit.products;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (!(gains[lane] > gain)) continue;
      gain = gains[lane];
      grid = {scales[lane], static_cast<int>(zero_points[lane])};
    }
  }

  float gain = 0;
  Grid grid;
};

}  // namespace

// The range is cut into 13.75 to 17.5 steps, so the finer grids clip. Each is tried at the two zero points that centre
// it best.
Grid search_nibble_grid(const float* weights, const float* importance, size_t count) {
  float lowest = 0;
  float highest = 0;
  for (size_t index = 0; index < count; ++index) {
    lowest = std::min(lowest, weights[index]);
    highest = std::max(highest, weights[index]);
  }
  const float half_range = highest / 2 - lowest / 2;
  if (half_range < kLeastRange) return {};
  const float per_range = 0.5F / half_range;
  const F32x4 middle = splat((highest / 2 + lowest / 2) * per_range);
  BestGrid best;
  for (int round = 0; round < 4; ++round) {
    const F32x4 steps = splat(13.75F + static_cast<float>(round)) + kLaneNumbers * 0.25F;
    const F32x4 zero = at_most(at_least(to_whole(7.0F - middle * steps), F32x4{}), splat(14));
    const F32x4 bottom = -1.0F - zero;
    const F32x4 top = 15.0F - zero;
    Fit higher;
    Fit lower;
    for (size_t index = 0; index < count; ++index) {
      const F32x4 weight = splat(weights[index] * per_range);
      const F32x4 codes = at_most(at_least(to_whole(weight * steps), bottom), top);
      higher.add(at_least(codes, bottom + 1.0F), weight, splat(importance[index]));
      lower.add(at_most(codes, top - 1.0F), weight, splat(importance[index]));
    }
    best.consider(higher, zero);
    best.consider(lower, zero + 1.0F);
  }
  return {best.grid.scale / per_range, best.grid.zero_point};
}

// Among many weights the errors average out, and the finest grid wins. A few may fall much closer to a coarser one.
float search_byte_scale(const float* weights, size_t count) {
  constexpr size_t kMostWorthSearching = 128;
  float peak = 0;
  for (size_t index = 0; index < count; ++index) peak = std::max(peak, std::abs(weights[index]));
  if (peak < kLeastRange) return 0;
  if (count > kMostWorthSearching) return peak / 127;
  float best_steps = 127;
  float least_error = INFINITY;
  for (int round = 0; round < 8; ++round) {
    const F32x4 steps = 127.0F - (splat(4 * static_cast<float>(round)) + kLaneNumbers) * 0.4F;
    F32x4 errors{};
    for (size_t index = 0; index < count; ++index) {
      const F32x4 exact = splat(weights[index] / peak) * steps;
      const F32x4 error = to_whole(exact) - exact;
      errors += error * error;
    }
    errors /= steps * steps;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (errors[lane] >= least_error) continue;
      least_error = errors[lane];
      best_steps = steps[lane];
    }
  }
  return peak / best_steps;
}

}  // namespace tenrec::kernels
