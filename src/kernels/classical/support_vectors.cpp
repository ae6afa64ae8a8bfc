#include "kernels/classical/support_vectors.h"

#include <algorithm>
#include <cmath>

#include "base/thread_pool.h"
#include "kernels/simd/simd.h"

// Vectorising the short loops over classes would only add to the download.
#define TENREC_SCALAR _Pragma("clang loop vectorize(disable)")

namespace tenrec::kernels {
namespace {

// LIBSVM's bounds. It stops well short of the optimum, so these decide the result's third digit.
constexpr int kMaxSweeps = 100;
constexpr double kTolerance = 0.005;
constexpr double kLeastProbability = 1e-7;

[[gnu::noinline]] void distances_of_row(const float* x, const float* vectors, size_t count, size_t length, float* y) {
  const size_t whole = length - length % kLanes;
  const I32x4 in_tail = I32x4{0, 1, 2, 3} < static_cast<int32_t>(length % kLanes);
  for (size_t vector = 0; vector < count; ++vector, vectors += length) {
    const F32x4 tail = in_tail ? load(x + whole) - load(vectors + whole) : F32x4{};
    F32x4 sum = tail * tail;
    for (size_t index = 0; index < whole; index += kLanes) {
      const F32x4 difference = load(x + index) - load(vectors + index);
      sum += difference * difference;
    }
    y[vector] = sum_lanes(sum);
  }
}

[[gnu::noinline]] double dot(const double* a, const double* b, size_t count) {
  double sum = 0;
  for (size_t index = 0; index < count; ++index) sum += a[index] * b[index];
  return sum;
}

}  // namespace

void squared_distances(const float* x, size_t rows, const float* vectors, size_t count, size_t length, float* y) {
  parallel_for(rows, uint64_t{count} * (length / 2 + 8), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row)
      distances_of_row(x + row * length, vectors, count, length, y + row * count);
  });
}

// Minimises p·Qp over the p that sum to 1, a coordinate at a time. At the optimum every element of Qp is p·Qp.
void couple_pairs(const float* pairs, size_t classes, float* probabilities, double* scratch) {
  double* const q = scratch;
  double* const p = q + classes * classes;
  double* const qp = p + classes;
  std::fill_n(q, classes * classes, 0);
  for (size_t first = 0; first < classes; ++first) {
    p[first] = 1.0 / classes;
    TENREC_SCALAR
    for (size_t second = first + 1; second < classes; ++second) {
      const double wins = std::clamp<double>(*pairs++, kLeastProbability, 1 - kLeastProbability);
      q[first * classes + first] += (1 - wins) * (1 - wins);
      q[second * classes + second] += wins * wins;
      q[first * classes + second] = q[second * classes + first] = -wins * (1 - wins);
    }
  }
  const auto objective = [&] {
    for (size_t index = 0; index < classes; ++index) qp[index] = dot(q + index * classes, p, classes);
    return dot(p, qp, classes);
  };
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const double level = objective();
    if (std::all_of(qp, qp + classes, [&](double slope) { return std::fabs(slope - level) < kTolerance / classes; }))
      break;
    for (size_t moved = 0; moved < classes; ++moved) {
      const double* const column = q + moved * classes;
      const double step = (dot(p, qp, classes) - qp[moved]) / column[moved];
      p[moved] += step;
      TENREC_SCALAR
      for (size_t index = 0; index < classes; ++index) {
        p[index] /= 1 + step;
        qp[index] = (qp[index] + step * column[index]) / (1 + step);
      }
    }
  }
  TENREC_SCALAR
  for (size_t index = 0; index < classes; ++index) probabilities[index] = static_cast<float>(p[index]);
}

}  // namespace tenrec::kernels
