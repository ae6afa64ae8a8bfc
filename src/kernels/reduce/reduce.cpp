#include "kernels/reduce/reduce.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

using Pass = Reduction::Pass;

// Threads share wide rows in strips of this many columns.
constexpr size_t kStripColumns = 256;
constexpr size_t kLongestShortRow = 11;

template <size_t kVectors, class Combine>
TENREC_INLINE void fold_columns(const float* x, size_t rows, size_t stride, float* y, size_t columns, float divisor,
                                Combine combine) {
  F32x4 totals[kVectors];
  TENREC_UNROLL
  for (size_t index = 0; index < kVectors; ++index) totals[index] = load(x + index * kLanes);
  while (--rows > 0) {
    advance(x, stride);
    TENREC_UNROLL
    for (size_t index = 0; index < kVectors; ++index) totals[index] = combine(totals[index], load(x + index * kLanes));
  }
  TENREC_UNROLL
  for (size_t index = 0; index < kVectors; ++index) store_up_to(y + index * kLanes, totals[index] / divisor, columns);
}

struct Task {
  const Pass& pass;
  const float* x;
  float* y;
  float identity;
  float divisor;
};

template <class Combine>
[[gnu::noinline]] void fold_short_rows(const Task& task, size_t begin, size_t end, Combine combine) {
  const size_t length = task.pass.length;
  const F32x4 divisor = splat(task.divisor);
  const float* x = task.x;
  float* y = task.y;
  for (size_t row = begin; row < end; row += kLanes) {
    const FourRows rows(x + row * length, length, end - row);
    F32x4 total = rows[0];
    for (size_t column = 1; column < length; ++column) total = combine(total, rows[column]);
    store_up_to(y + row, total / divisor, end - row);
  }
}

// An item is one group of a row.
template <class Combine>
[[gnu::noinline]] void fold_rows(const Task& task, size_t begin, size_t end, Combine combine) {
  const auto [outer, length, inner, group_size, groups] = task.pass;
  const F32x4 identity = splat(task.identity);
  const float divisor = task.divisor;
  size_t done = begin % groups * group_size;
  const float* x = task.x + begin / groups * length + done;
  for (float& total : std::span(task.y + begin, task.y + end)) {
    const size_t count = std::min(group_size, length - done);
    total = fold_row(x, count, identity, combine)[0] / divisor;
    x += count;
    done = done + count == length ? 0 : done + count;
  }
}

// An item is a strip of one group.
template <class Combine>
[[gnu::noinline]] void fold_strip(const Task& task, size_t item, Combine combine) {
  const auto [outer, length, inner, group_size, groups] = task.pass;
  const size_t strips = divide_up(inner, kStripColumns);
  const size_t group = item / strips;
  const size_t first_row = group % groups * group_size;
  const size_t rows = std::min(group_size, length - first_row);
  const float* x = task.x + (group / groups * length + first_row) * inner;
  float* y = task.y + group * inner;
  size_t column = item % strips * kStripColumns;
  const size_t last = std::min(inner, column + kStripColumns);
  for (; column + 4 * kLanes <= last; column += 4 * kLanes) {
    fold_columns<4>(x + column, rows, inner, y + column, kLanes, task.divisor, combine);
  }
  for (; column < last; column += kLanes) {
    fold_columns<1>(x + column, rows, inner, y + column, last - column, task.divisor, combine);
  }
}

template <class Combine>
void fold_items(const Task& task, size_t begin, size_t end, Combine combine) {
  if (task.pass.inner == 1 && task.pass.length <= kLongestShortRow) return fold_short_rows(task, begin, end, combine);
  if (task.pass.inner == 1) return fold_rows(task, begin, end, combine);
  for (size_t item = begin; item < end; ++item) fold_strip(task, item, combine);
}

void run_pass(BinaryOp op, const Task& task) {
  const Pass& pass = task.pass;
  const size_t items = pass.outer * pass.groups * divide_up(pass.inner, kStripColumns);
  const size_t cost = pass.group_size * std::min(pass.inner, kStripColumns) / 2 + 4;
  parallel_for(items, cost, [&](size_t begin, size_t end, size_t /*thread*/) {
    switch (op) {
      case BinaryOp::Add: return fold_items(task, begin, end, [](F32x4 a, F32x4 b) { return a + b; });
      case BinaryOp::Mul: return fold_items(task, begin, end, [](F32x4 a, F32x4 b) { return a * b; });
      case BinaryOp::Max: return fold_items(task, begin, end, [](F32x4 a, F32x4 b) { return maximum(a, b); });
      default: return fold_items(task, begin, end, [](F32x4 a, F32x4 b) { return minimum(a, b); });
    }
  });
}

}  // namespace

void Reduction::run(const std::byte* x, std::byte* y, std::byte* scratch) const {
  if (type_ != ElementType::Float32 || terms_ == 0) return run_wide(x, y, scratch);
  for (size_t index = 0; index < passes_.size(); ++index) {
    const bool last = index + 1 == passes_.size();
    std::byte* to = last ? y : scratch + index % 2 * buffer_bytes_;
    run_pass(op_, {.pass = passes_[index],
                   .x = reinterpret_cast<const float*>(x),
                   .y = reinterpret_cast<float*>(to),
                   .identity = static_cast<float>(identity()),
                   .divisor = last && average_ ? static_cast<float>(terms_) : 1});
    x = to;
  }
}

}  // namespace tenrec::kernels
