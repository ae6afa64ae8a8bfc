#include "kernels/reduce/arg_reduce.h"

#include <cmath>

#include "base/thread_pool.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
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

// The position of the extreme among elements of any type that are `stride` bytes apart.
[[clang::minsize]] int64_t search_wide(const ArgReduction& plan, const std::byte* x, size_t stride) {
  const ElementType wide = wide_type(plan.type);
  alignas(kWideSize) std::byte best[kWideSize], value[kWideSize], outcome[kWideSize];
  size_t position = 0;
  for (size_t step = 0; step < plan.shape.length; ++step) {
    const size_t index = plan.last ? plan.shape.length - 1 - step : step;
    convert(plan.type, x + index * stride, wide, value, 1);
    if (wide == ElementType::Float64 && std::isnan(load_as<double>(value))) return static_cast<int64_t>(index);
    if (step > 0) {
      apply_wide(plan.smallest ? BinaryOp::Less : BinaryOp::Greater, wide, {.a = value, .b = best, .y = outcome}, 1);
      if (load_as<uint64_t>(outcome) == 0) continue;
    }
    std::memcpy(best, value, kWideSize);
    position = index;
  }
  return static_cast<int64_t>(position);
}

}  // namespace

void ArgReduction::run(const std::byte* x, int64_t* y) const {
  const size_t size = element_size(type);
  const size_t slice = shape.length * shape.inner;
  parallel_for(shape.outer, slice + 16, [&](size_t begin, size_t end, size_t /*thread*/) {
    if (is_stored_as_float32(type)) {
      const float* from = reinterpret_cast<const float*>(x) + begin * slice;
      int64_t* to = y + begin * shape.inner;
      if (smallest) return search_floats(*this, from, to, end - begin, [](F32x4 a, F32x4 b) { return minimum(a, b); });
      return search_floats(*this, from, to, end - begin, [](F32x4 a, F32x4 b) { return maximum(a, b); });
    }
    for (size_t index = begin * shape.inner; index < end * shape.inner; ++index) {
      y[index] = search_wide(*this, x + (index / shape.inner * slice + index % shape.inner) * size, shape.inner * size);
    }
  });
}

}  // namespace tenrec::kernels
