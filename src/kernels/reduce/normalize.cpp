#include "kernels/reduce/normalize.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kChunk = 4 * kLanes * kMostAdditions;
// Group normalisation measures bands of this many positions, which stay in the cache for their second pass.
constexpr size_t kBandRows = 64;
// Each pass over a row waits for the one before, so a few rows take their passes in turn.
constexpr size_t kRowsTogether = 4;

// The sums of deviations from some origin, and of their squares.
template <class T>
struct Moments {
  T sum{};
  T squares{};
};

TENREC_INLINE void accumulate(Moments<F32x4>& moments, F32x4 deviation) {
  moments.sum += deviation;
  moments.squares = multiply_add(deviation, deviation, moments.squares);
}

TENREC_INLINE Moments<F32x4> chunk_moments(const float* x, size_t count, F32x4 origin) {
  Moments<F32x4> parts[4];
  for (; count >= 4 * kLanes; count -= 4 * kLanes, advance(x, 4 * kLanes)) {
    TENREC_UNROLL
    for (size_t index = 0; index < 4; ++index) accumulate(parts[index], load(x + index * kLanes) - origin);
  }
  for (; count >= kLanes; count -= kLanes, x += kLanes) accumulate(parts[0], load(x) - origin);
  if (count > 0) accumulate(parts[1], first_lanes(count) ? load(x) - origin : F32x4{});
  return {.sum = (parts[0].sum + parts[1].sum) + (parts[2].sum + parts[3].sum),
          .squares = (parts[0].squares + parts[1].squares) + (parts[2].squares + parts[3].squares)};
}

// y = ((x - origin) * factor + offset) * scale + bias
struct Standardization {
  float origin;
  float factor;
  float offset;
};

// `share` is the reciprocal of the length.
TENREC_INLINE float rough_mean(const float* x, size_t length, double share) {
  double total = 0;
  for (size_t done = 0; done < length; done += kChunk) {
    total += fold_row(x + done, std::min(kChunk, length - done), F32x4{}, [](F32x4 a, F32x4 b) { return a + b; })[0];
  }
  return static_cast<float>(total * share);
}

TENREC_INLINE Standardization measure_row(const RowNormalization& plan, const float* x, float origin, double share) {
  const size_t length = plan.length;
  Moments<double> moments;
  for (size_t done = 0; done < length; done += kChunk) {
    const Moments<F32x4> part = chunk_moments(x + done, std::min(kChunk, length - done), splat(origin));
    moments.sum += sum_lanes(part.sum);
    moments.squares += sum_lanes(part.squares);
  }
  // What rounding left of the mean.
  const double residue = plan.centred ? moments.sum * share : 0;
  const auto variance = static_cast<float>(std::max(moments.squares * share - residue * residue, 0.0));
  const float factor = 1 / std::sqrt(variance + plan.epsilon);
  return {.origin = origin, .factor = factor, .offset = static_cast<float>(-residue) * factor};
}

TENREC_INLINE void normalize_row(Standardization row, size_t count, const float* x, const float* scale,
                                 const float* bias, float* y) {
  static constexpr float kOnes[2 * kLanes] = {1, 1, 1, 1, 1, 1, 1, 1};
  static constexpr float kZeros[2 * kLanes] = {};
  const size_t scale_step = scale == nullptr ? 0 : kLanes;
  const size_t bias_step = bias == nullptr ? 0 : kLanes;
  if (scale == nullptr) scale = kOnes;
  if (bias == nullptr) bias = kZeros;

  const auto normalized = [&](size_t at) {
    const F32x4 standard = multiply_add(load(x + at) - row.origin, splat(row.factor), splat(row.offset));
    return multiply_add(standard, load(scale + at), load(bias + at));
  };
  const auto move_on = [&](size_t vectors) {
    advance(x, vectors * kLanes);
    advance(y, vectors * kLanes);
    advance(scale, vectors * scale_step);
    advance(bias, vectors * bias_step);
  };
  for (; count >= 2 * kLanes; count -= 2 * kLanes, move_on(2)) {
    store(y, normalized(0));
    store(y + kLanes, normalized(kLanes));
  }
  for (size_t at = 0; at < count; at += kLanes) store_up_to(y + at, normalized(at), count - at);
}

[[gnu::noinline]] void normalize_rows(const RowNormalization& plan, size_t rows, const float* x, const float* scale,
                                      const float* bias, float* y) {
  const size_t length = plan.length;
  const double share = 1.0 / static_cast<double>(length);
  Standardization terms[kRowsTogether];
  for (size_t row = 0; row < rows; ++row)
    terms[row].origin = plan.centred ? rough_mean(x + row * length, length, share) : 0;
  for (size_t row = 0; row < rows; ++row) terms[row] = measure_row(plan, x + row * length, terms[row].origin, share);
  for (size_t row = 0; row < rows; ++row)
    normalize_row(terms[row], length, x + row * length, scale, bias, y + row * length);
}

// Sums term(x) down a column of vectors. Four accumulators hide the latency of the addition.
template <class Term>
TENREC_INLINE F32x4 sum_column(const float* x, size_t rows, size_t stride, Term term) {
  F32x4 sums[4] = {};
  for (; rows >= 4; rows -= 4) {
    TENREC_UNROLL
    for (F32x4& sum : sums) {
      sum += term(load(x));
      x += stride;
    }
  }
  for (; rows > 0; --rows, x += stride) sums[0] += term(load(x));
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The mean of each channel in a band, as an offset from the first row, and the squared deviations from that mean.
[[gnu::noinline]] void measure_band(const float* x, size_t rows, size_t channels, float* offsets, float* squares) {
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    const F32x4 origin = load(x + channel);
    const F32x4 offset =
        sum_column(x + channel, rows, channels, [=](F32x4 v) { return v - origin; }) / static_cast<float>(rows);
    const F32x4 total = sum_column(x + channel, rows, channels, [=](F32x4 v) {
      const F32x4 deviation = v - origin - offset;
      return deviation * deviation;
    });
    store_up_to(offsets + channel, offset, channels - channel);
    store_up_to(squares + channel, total, channels - channel);
  }
}

// Each has an element for each channel: y = (x - origin) * factor + offset.
struct ChannelTerms {
  float* origins;
  float* factors;
  float* offsets;
};

[[gnu::noinline]] void normalize_band(const float* x, size_t rows, size_t channels, ChannelTerms terms, float* y) {
  for (; rows > 0; --rows, x += channels, y += channels) {
    const auto normalized = [&](size_t at) {
      return multiply_add(load(x + at) - load(terms.origins + at), load(terms.factors + at), load(terms.offsets + at));
    };
    size_t at = 0;
    for (; at + kLanes <= channels; at += kLanes) store(y + at, normalized(at));
    if (at < channels) store_first(y + at, normalized(at), channels - at);
  }
}

// Merges the measures of one item's bands, in double precision.
void merge_bands(const GroupNormalization& plan, const float* x, const float* measures, const float* scale,
                 const float* bias, ChannelTerms terms) {
  const size_t channels = plan.channels;
  const size_t width = channels / plan.groups;
  const double share = 1.0 / static_cast<double>(plan.positions * width);
  for (size_t first = 0; first < channels; first += width) {
    const double origin = double{x[first]} + measures[first];
    Moments<double> moments;
    const float* band = measures;
    for (size_t row = 0; row < plan.positions; row += kBandRows, band += 2 * channels) {
      const auto rows = static_cast<double>(std::min(kBandRows, plan.positions - row));
      for (size_t channel = first; channel < first + width; ++channel) {
        const double deviation = x[row * channels + channel] - origin + band[channel];
        moments.sum += rows * deviation;
        moments.squares += rows * deviation * deviation + band[channels + channel];
      }
    }
    const double shift = moments.sum * share;
    const double factor = 1 / std::sqrt(std::max(moments.squares * share - shift * shift, 0.0) + plan.epsilon);
    const auto mean = static_cast<float>(origin + shift);
    for (size_t channel = first; channel < first + width; ++channel) {
      terms.origins[channel] = mean;
      terms.factors[channel] = static_cast<float>(factor * scale[channel]);
      terms.offsets[channel] = static_cast<float>(bias[channel] - (origin - mean + shift) * factor * scale[channel]);
    }
  }
}

}  // namespace

void RowNormalization::run(const float* x, const float* scale, const float* bias, float* y) const {
  if (length == 0) return;
  parallel_for(rows, length + 60, [&](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t row = begin; row < end; row += kRowsTogether) {
      normalize_rows(*this, std::min(kRowsTogether, end - row), x + row * length, scale, bias, y + row * length);
    }
  });
}

size_t GroupNormalization::scratch_bytes() const {
  return checked_size(3 + 2 * divide_up(positions, kBandRows), channels, sizeof(float));
}

void GroupNormalization::run(const float* x, const float* scale, const float* bias, float* y, float* scratch) const {
  if (positions == 0 || channels == 0) return;
  const ChannelTerms terms{.origins = scratch, .factors = scratch + channels, .offsets = scratch + 2 * channels};
  float* measures = scratch + 3 * channels;
  const size_t band_size = kBandRows * channels;
  const auto for_each_band = [&](FunctionRef<void(size_t band, size_t rows)> body) {
    parallel_for(divide_up(positions, kBandRows), band_size, [&](size_t begin, size_t end, size_t /*thread*/) {
      for (size_t band = begin; band < end; ++band) body(band, std::min(kBandRows, positions - band * kBandRows));
    });
  };
  for (size_t item = 0; item < batch; ++item, x += positions * channels, y += positions * channels) {
    for_each_band([&](size_t band, size_t rows) {
      float* offsets = measures + band * 2 * channels;
      measure_band(x + band * band_size, rows, channels, offsets, offsets + channels);
    });
    merge_bands(*this, x, measures, scale, bias, terms);
    for_each_band([&](size_t band, size_t rows) {
      normalize_band(x + band * band_size, rows, channels, terms, y + band * band_size);
    });
  }
}

}  // namespace tenrec::kernels
