#include <algorithm>
#include <cstring>

#include "cpu/operators.h"
#include "kernels/elementwise/strided_copy.h"
#include "ops/cache.h"

namespace tenrec {
namespace {

using enum KvCache::Input;
using enum KvCache::Output;

[[noreturn]] void refuse_length(int64_t length, int64_t tokens, int64_t held, int64_t capacity) {
  fail(ErrorCode::InvalidInput, "a sequence can't be {} long with {} new tokens, a past of {} and room for {}", length,
       tokens, held, capacity);
}

Step prepare_write_cache(StepContext& context) {
  const size_t axis = context.node.as<KvCache>().axis;
  const size_t batch_axis = context.node.as<KvCache>().batch_axis;
  const Tensor& past = context.input(kPast);
  const Tensor& output = context.output();
  const size_t size = element_size(output.type());
  Ints rows = context.input(kRows).shape();
  const Ints row_strides = dense_strides(rows);
  const Ints strides = dense_strides(output.shape());
  const int64_t held = past.shape()[axis];
  const int64_t capacity = output.shape()[axis];

  Ints offsets;
  for (const int64_t length : context.input(kLengths).to_ints()) {
    const int64_t start = std::max(length, rows[axis]) - rows[axis];
    if (length < 0 || start > held || start + rows[axis] > capacity) refuse_length(length, rows[axis], held, capacity);
    offsets.push_back(std::ssize(offsets) * strides[batch_axis] + start * strides[axis]);
  }
  rows[batch_axis] = 1;
  return [keep = kernels::StridedCopy(past.shape(), dense_strides(past.shape()), strides, size),
          write = kernels::StridedCopy(rows, row_strides, strides, size), offsets, size,
          sequence_bytes = checked_size(row_strides[batch_axis], size),
          cleared = only_appends(context) || held == capacity ? 0 : output.bytes()](const Operands& io) {
    if (cleared > 0) std::memset(io.out(), 0, cleared);
    if (io.in(kPast) != io.out()) keep.run(io.in(kPast), io.out());
    for (size_t index = 0; index < offsets.size(); ++index) {
      write.run(io.in(kRows) + index * sequence_bytes, io.out() + offsets[index] * size);
    }
  };
}

// How many of a sequence's `length` rows a cache holds, or -1 if it can't hold the window. Callers share caches with
// ONNX Runtime, so this is its rule: a full cache drops all but the window at once.
int64_t rows_held(int64_t length, int64_t capacity, int64_t window) {
  if (length <= capacity) return length;
  return capacity < window ? -1 : window + (length - window) % (capacity - window + 1);
}

Step prepare_slide_cache(StepContext& context) {
  const Tensor& rows = context.input(kRows);
  return [window = context.node.as<KvCache>().window, batches = rows.dim(0), heads = rows.dim(1),
          tokens = rows.shape()[2], held = context.input(kPast).shape()[2], capacity = context.output().shape()[2],
          row_bytes = checked_size(rows.dim(3), element_size(rows.type()))](const Operands& io) {
    const auto bytes = [&](int64_t count) { return static_cast<size_t>(count) * row_bytes; };
    for (size_t batch = 0; batch < batches; ++batch) {
      const int64_t length = io.in<int64_t>(kLengths)[batch];
      const int64_t added = std::min(length, tokens);
      const int64_t before = rows_held(length - added, held, window);
      const int64_t after = rows_held(length, capacity, window);
      if (before < 0 || after < 0) refuse_length(length, tokens, held, capacity);
      io.out<int64_t>(kRowCounts)[batch] = before + added;
      for (size_t head = batch * heads; head < (batch + 1) * heads; ++head) {
        std::byte* all = io.out(kAllRows) + head * bytes(held + tokens);
        std::byte* next = io.out() + head * bytes(capacity);
        std::copy_n(io.in(kPast) + head * bytes(held), bytes(before), all);
        std::copy_n(io.in(kRows) + head * bytes(tokens), bytes(tokens), all + bytes(before));
        std::copy_n(all + bytes(before + added - after), bytes(after), next);
        if (before < held) std::memset(all + bytes(before + tokens), 0, bytes(held - before));
        if (after < capacity) std::memset(next + bytes(after), 0, bytes(capacity - after));
      }
    }
  };
}

constexpr CpuOp kOps[] = {
    {.name = "WriteCache", .prepare = prepare_write_cache},
    {.name = "SlideCache", .prepare = prepare_slide_cache},
};

}  // namespace

std::span<const CpuOp> cpu_cache_ops() { return kOps; }

}  // namespace tenrec
