#include "kernels/reduce/softmax.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

constexpr size_t kCyclesPerElement = 3;
constexpr size_t kChunk = kMostAdditions * kLanes;
// Rows up to this long would leave lanes idle and wait on their own sums, so they are turned into columns.
constexpr size_t kLongestShortRow = 12;
constexpr size_t kTurnedRows = 32;
constexpr size_t kStripColumns = 64;
// Each pass over a row waits for the one before, so rows that fit the cache together take their passes in turn.
constexpr size_t kRowsTogether = 4;

[[gnu::noinline]] float exp_and_sum_chunk(const float* x, float max, float* y, size_t count) {
  const F32x4 shift = splat(max);
  F32x4 total{};
  for (; count > 0; count -= kLanes, x += kLanes, y += kLanes) {
    const F32x4 value = exp_without_overflow(load(x) - shift);
    if (count < kLanes) {
      store_first(y, value, count);
      return sum_lanes(total + (first_lanes(count) ? value : F32x4{}));
    }
    store(y, value);
    total += value;
  }
  return sum_lanes(total);
}

[[gnu::noinline]] void log_softmax_row(const float* x, float* y, size_t count) {
  const float max = row_max(x, count);
  float discarded[kChunk];
  double sum = 0;
  for (size_t done = 0; done < count; done += kChunk) {
    sum += exp_and_sum_chunk(x + done, max, discarded, std::min(kChunk, count - done));
  }
  const F32x4 log_sum = log(splat(static_cast<float>(sum)));
  for (size_t at = 0; at < count; at += kLanes) store_up_to(y + at, load(x + at) - max - log_sum, count - at);
}

// A strip is narrow enough to stay in the cache between its passes.
[[gnu::noinline]] void softmax_strip(const float* x, float* y, size_t rows, size_t stride, size_t columns,
                                     bool logarithm) {
  const size_t vectors = divide_up(columns, kLanes);
  F32x4 sums[kStripColumns / kLanes];
  for (size_t index = 0; index < vectors; ++index) {
    const float* from = x + index * kLanes;
    F32x4 max = load(from);
    for (size_t row = 1; row < rows; ++row) max = at_least(max, load(from + row * stride));
    F32x4 sum{};
    for (size_t first = 0; first < rows; first += kMostAdditions) {
      F32x4 part{};
      for (size_t row = first; row < std::min(rows, first + kMostAdditions); ++row) {
        const F32x4 shifted = load(from + row * stride) - max;
        const F32x4 value = exp_without_overflow(shifted);
        part += value;
        store_up_to(y + row * stride + index * kLanes, logarithm ? shifted : value, columns - index * kLanes);
      }
      sum += part;
    }
    sums[index] = logarithm ? log(sum) : constant<1.0f>() / sum;
  }
  for (size_t row = 0; row < rows; ++row, y += stride) {
    for (size_t index = 0; index < vectors; ++index) {
      const F32x4 value = load(y + index * kLanes);
      store_up_to(y + index * kLanes, logarithm ? value - sums[index] : value * sums[index], columns - index * kLanes);
    }
  }
}

[[gnu::noinline]] void softmax_short_rows(const float* x, float* y, size_t rows, size_t length, bool logarithm) {
  float turned[kLongestShortRow * kTurnedRows];
  for (size_t row = 0; row < rows; row += kLanes) {
    const FourRows four(x + row * length, length, rows - row);
    for (size_t at = 0; at < length; ++at) store(turned + at * kTurnedRows + row, four[at]);
  }
  softmax_strip(turned, turned, length, kTurnedRows, round_up(rows, kLanes), logarithm);
  for (size_t at = 0; at < length; ++at) {
#pragma clang loop vectorize(disable)
    for (size_t row = 0; row < rows; ++row) y[row * length + at] = turned[at * kTurnedRows + row];
  }
}

[[gnu::noinline]] void softmax_rows(const float* x, float* y, size_t rows, size_t length) {
  float maxima[kRowsTogether];
  float sums[kRowsTogether];
  for (size_t row = 0; row < rows; ++row) maxima[row] = row_max(x + row * length, length);
  for (size_t row = 0; row < rows; ++row)
    sums[row] = exp_and_sum(x + row * length, maxima[row], y + row * length, length);
  for (size_t row = 0; row < rows; ++row) scale_row(y + row * length, 1 / sums[row], y + row * length, length);
}

}  // namespace

[[gnu::noinline]] float row_max(const float* x, size_t count) {
  return fold_row(x, count, constant<-kInfinity>(), [](F32x4 a, F32x4 b) { return at_least(a, b); })[0];
}

float exp_and_sum(const float* x, float max, float* y, size_t count) {
  if (count <= kChunk) return exp_and_sum_chunk(x, max, y, count);
  double sum = 0;
  for (size_t done = 0; done < count; done += kChunk) {
    sum += exp_and_sum_chunk(x + done, max, y + done, std::min(kChunk, count - done));
  }
  return static_cast<float>(sum);
}

[[gnu::noinline]] void scale_row(const float* x, float factor, float* y, size_t count) {
  for (; count >= 4 * kLanes; count -= 4 * kLanes, advance(x, 4 * kLanes), advance(y, 4 * kLanes)) {
    TENREC_UNROLL
    for (size_t at = 0; at < 4 * kLanes; at += kLanes) store(y + at, load(x + at) * factor);
  }
  for (size_t at = 0; at < count; at += kLanes) store_up_to(y + at, load(x + at) * factor, count - at);
}

void softmax(const AroundAxis& shape, bool logarithm, const float* x, float* y) {
  const auto [outer, length, inner] = shape;
  if (length == 0) return;
  // An item is a strip of columns, or some rows.
  const size_t strips = divide_up(inner, kStripColumns);
  const bool is_short = length <= kLongestShortRow;
  const size_t rows = inner > 1 ? 1 : is_short ? kTurnedRows : logarithm || length > kChunk ? 1 : kRowsTogether;
  const uint64_t cost = uint64_t{length} * rows * std::min(inner, kStripColumns) * kCyclesPerElement;
  parallel_for(divide_up(outer, rows) * strips, cost, [=](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t item = begin; item < end; ++item) {
      if (inner > 1) {
        const size_t column = item % strips * kStripColumns;
        const size_t at = item / strips * length * inner + column;
        softmax_strip(x + at, y + at, length, inner, std::min(kStripColumns, inner - column), logarithm);
        continue;
      }
      const float* from = x + item * rows * length;
      float* to = y + item * rows * length;
      const size_t count = std::min(rows, outer - item * rows);
      if (is_short) {
        softmax_short_rows(from, to, count, length, logarithm);
      } else if (logarithm) {
        log_softmax_row(from, to, length);
      } else {
        softmax_rows(from, to, count, length);
      }
    }
  });
}

}  // namespace tenrec::kernels
