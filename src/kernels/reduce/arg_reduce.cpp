#include "kernels/reduce/arg_reduce.h"

#include "base/thread_pool.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

// Floats take two passes without a branch. The first finds the extreme. The second gives each element that equals it
// a rank, which is higher for the preferred end of the axis, and keeps the highest.
struct Ranking {
  explicit Ranking(const ArgReduction& plan)
      : length(static_cast<int32_t>(plan.shape.length)), first(plan.last ? 1 : length), step(plan.last ? 1 : -1) {}

  int64_t position_of(int32_t rank) const { return (rank - first) * step; }

  int32_t length;
  int32_t first;
  int32_t step;
};

TENREC_INLINE I32x4 higher(I32x4 a, I32x4 b) { return __builtin_elementwise_max(a, b); }

// If any element is NaN then so is the extreme, and nothing else matches.
TENREC_INLINE I32x4 matches(F32x4 x, F32x4 extreme) { return (x == extreme) | (x != x); }

template <class Combine>
TENREC_INLINE int64_t search_row(const Ranking& ranking, const float* x, Combine combine) {
  size_t count = ranking.length;
  const F32x4 extreme = fold_row(x, count, splat(*x), combine);
  I32x4 ranks = I32x4{0, 1, 2, 3} * ranking.step + ranking.first;
  I32x4 best{};
  for (; count >= kLanes; count -= kLanes, x += kLanes, ranks += 4 * ranking.step) {
    best = higher(best, matches(load(x), extreme) & ranks);
  }
  best = higher(best, matches(load(x), extreme) & ranks & first_lanes(count));
  return ranking.position_of(fold_lanes(best, higher)[0]);
}

template <class Combine>
TENREC_INLINE I32x4 search_columns(const Ranking& ranking, const float* x, size_t stride, Combine combine) {
  F32x4 extreme = load(x);
  for (int32_t row = 1; row < ranking.length; ++row) extreme = combine(extreme, load(x + row * stride));
  I32x4 ranks = I32x4{} + ranking.first;
  I32x4 best{};
  for (int32_t row = 0; row < ranking.length; ++row, ranks += ranking.step) {
    best = higher(best, matches(load(x + row * stride), extreme) & ranks);
  }
  return best;
}

template <class Combine>
[[gnu::noinline]] void search_floats(const ArgReduction& plan, const float* x, int64_t* y, size_t count,
                                     Combine combine) {
  const Ranking ranking(plan);
  const size_t inner = plan.shape.inner;
  for (; count > 0; --count, x += plan.shape.length * inner, y += inner) {
    if (inner == 1) {
      *y = search_row(ranking, x, combine);
      continue;
    }
    for (size_t column = 0; column < inner; column += kLanes) {
      const I32x4 best = search_columns(ranking, x + column, inner, combine);
      for (size_t lane = 0; lane < kLanes && column + lane < inner; ++lane)
        y[column + lane] = ranking.position_of(best[lane]);
    }
  }
}

}  // namespace

void ArgReduction::run(const std::byte* x, int64_t* y) const {
  const size_t slice = shape.length * shape.inner;
  parallel_for(shape.outer, slice + 16, [&](size_t begin, size_t end, size_t /*thread*/) {
    if (is_stored_as_float32(type)) {
      const float* from = reinterpret_cast<const float*>(x) + begin * slice;
      int64_t* to = y + begin * shape.inner;
      if (smallest) return search_floats(*this, from, to, end - begin, [](F32x4 a, F32x4 b) { return minimum(a, b); });
      return search_floats(*this, from, to, end - begin, [](F32x4 a, F32x4 b) { return maximum(a, b); });
    }
    search_wide(x, y, begin, end);
  });
}

}  // namespace tenrec::kernels
