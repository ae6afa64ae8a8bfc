#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <limits>

#include "base/buffer.h"
#include "base/checked.h"
#include "base/thread_pool.h"
#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "kernels/simd/simd_rows.h"

namespace tenrec::kernels {
namespace {

using Pass = Reduction::Pass;

// Threads share wide rows in strips of this many columns.
constexpr size_t kStripColumns = 256;
constexpr size_t kLongestShortRow = 11;

double identity_of(BinaryOp op) {
  return op == BinaryOp::Add ? 0 : op == BinaryOp::Mul ? 1 : op == BinaryOp::Max ? -kInfinity : kInfinity;
}

int64_t integer_identity_of(BinaryOp op, ElementType type) {
  if (op == BinaryOp::Add || op == BinaryOp::Mul) return op == BinaryOp::Mul ? 1 : 0;
  const bool is_signed = is_signed_integer(type);
  const auto highest = static_cast<int64_t>(UINT64_MAX >> (64 - 8 * element_size(type) + (is_signed ? 1 : 0)));
  return op == BinaryOp::Min ? highest : is_signed ? ~highest : 0;
}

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

[[clang::minsize]] void run_wide_pass(BinaryOp op, ElementType type, const Pass& pass, const std::byte* x,
                                      std::byte* y) {
  const size_t row_bytes = pass.inner * kWideSize;
  for (size_t outer = 0; outer < pass.outer; ++outer) {
    for (size_t first = 0; first < pass.length; first += pass.group_size, y += row_bytes) {
      const std::byte* group = x + (outer * pass.length + first) * row_bytes;
      std::memcpy(y, group, row_bytes);
      for (size_t at = 0; at < row_bytes; at += kWideSize) {
        const WideOperands operands{.a = y + at,
                                    .b = group + row_bytes + at,
                                    .y = y + at,
                                    .a_step = 0,
                                    .b_step = static_cast<ptrdiff_t>(pass.inner),
                                    .y_step = 0};
        apply_wide(op, type, operands, std::min(pass.group_size, pass.length - first) - 1);
      }
    }
  }
}

}  // namespace

[[clang::minsize]] Reduction::Reduction(BinaryOp op, bool average, ElementType type, std::span<const int64_t> shape,
                                        const Ints& axes)
    : op_(op), average_(average), type_(storage_type(type)), input_count_(checked_size(shape)) {
  size_t length = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    const auto size = static_cast<size_t>(shape[axis]);
    if (axes.contains(static_cast<int64_t>(axis))) {
      length *= size;
    } else if (size != 1) {
      if (length > 1 && input_count_ > 0) add_passes(checked_size(shape.first(axis + 1)), length, output_count_);
      output_count_ *= size;
      length = 1;
    }
  }
  if (input_count_ == 0) {
    terms_ = 0;
  } else if (length > 1 || passes_.empty()) {
    add_passes(1, length, output_count_);
  }

  size_t bytes = 0;
  if (type_ != ElementType::Float32) {
    bytes = checked_size(input_count_, kWideSize);
  } else if (passes_.size() > 1) {
    bytes = passes_[0].outer * passes_[0].groups * passes_[0].inner * sizeof(float);
  }
  buffer_bytes_ = round_up(bytes, kBufferAlignment);
  checked_size(2, buffer_bytes_);
}

[[clang::minsize]] void Reduction::add_passes(size_t outer, size_t length, size_t inner) {
  terms_ *= length;
  do {
    // A row is spread over sixteen accumulators.
    const size_t group_size = std::min(length, inner == 1 ? 4 * kLanes * kMostAdditions : kMostAdditions);
    const size_t groups = divide_up(length, group_size);
    passes_.push_back({.outer = outer, .length = length, .inner = inner, .group_size = group_size, .groups = groups});
    length = groups;
  } while (length > 1);
}

void Reduction::run(const std::byte* x, std::byte* y, std::byte* scratch) const {
  if (type_ != ElementType::Float32 || terms_ == 0) return run_wide(x, y, scratch);
  for (size_t index = 0; index < passes_.size(); ++index) {
    const bool last = index + 1 == passes_.size();
    std::byte* to = last ? y : scratch + index % 2 * buffer_bytes_;
    run_pass(op_, {.pass = passes_[index],
                   .x = reinterpret_cast<const float*>(x),
                   .y = reinterpret_cast<float*>(to),
                   .identity = static_cast<float>(identity_of(op_)),
                   .divisor = last && average_ ? static_cast<float>(terms_) : 1});
    x = to;
  }
}

[[clang::minsize]] void Reduction::run_wide(const std::byte* x, std::byte* y, std::byte* scratch) const {
  const ElementType wide = wide_type(type_);
  const bool is_real = wide == ElementType::Float64;
  alignas(kWideSize) std::byte scalar[kWideSize];
  if (terms_ == 0) {
    if (is_real) {
      store_as(scalar, average_ ? std::numeric_limits<double>::quiet_NaN() : identity_of(op_));
    } else {
      store_as(scalar, integer_identity_of(op_, type_));
    }
    for (size_t index = 0; index < output_count_; ++index)
      convert(wide, scalar, type_, y + index * element_size(type_), 1);
    return;
  }

  std::byte* from = scratch;
  std::byte* to = scratch + buffer_bytes_;
  convert(type_, x, wide, from, input_count_);
  for (const Pass& pass : passes_) {
    run_wide_pass(op_, wide, pass, from, to);
    std::swap(from, to);
  }
  if (average_) {
    const uint64_t terms = terms_;
    convert(ElementType::Uint64, &terms, wide, scalar, 1);
    apply_wide(BinaryOp::Div, wide, {.a = from, .b = scalar, .y = from, .b_step = 0}, output_count_);
  }
  convert(wide, from, type_, y, output_count_);
}

}  // namespace tenrec::kernels
