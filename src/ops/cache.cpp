// WriteCache(past, rows, lengths, capacity) is `past` with `rows` written into it along `axis`, so that each sequence
// along `batch_axis` then has its one of `lengths`. Rows that are more than that are padding, and all start at 0. The
// result is `capacity` long, filled up with zeros, unless `past` is longer.
//
// SlideCache takes the same, as [batch, heads, rows, size], for a cache that only has to keep a `window` of the latest
// rows, and so stops growing once it has room for those. It gives the next cache; the rows that the past held, followed
// by the new ones; and how many of those each sequence has.
#include <algorithm>
#include <cstring>

#include "kernels/elementwise/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

size_t axis_named(const Attributes& attributes, std::string_view name) {
  return checked_size(attributes.integer(name));
}

// The shape of a cache, but for its length.
Dims cache_dims(const ShapeContext& context) {
  context.require_same_type(0, 1);
  const Dims& past = context.dims(0);
  Dims dims = context.dims(1);
  require(past.size() == dims.size(), "a cache of shape {} can't take rows of shape {}", past, dims);
  const size_t axis = axis_named(context.attributes, "axis");
  for (size_t other = 0; other < dims.size(); ++other) {
    dims[other] =
        other == axis ? context.unknown() : unify(dims[other], past[other], "the sizes of a cache and its rows");
  }
  return dims;
}

void infer_write_cache(ShapeContext& context) {
  Dims dims = cache_dims(context);
  context.set_dims(0, dims);
  unify(product(context.dims(2)), dims[axis_named(context.attributes, "batch_axis")],
        "the numbers of lengths and of sequences");
  const Dims capacity = context.contents(3);
  require(capacity.size() == 1, "the total length must be one number, but is {}", capacity);
  const size_t axis = axis_named(context.attributes, "axis");
  dims[axis] = max(context.dims(0)[axis], capacity[0]);
  context.set_dims(0, dims);
}

[[noreturn]] void refuse_length(int64_t length, int64_t tokens, int64_t held, int64_t capacity) {
  fail(ErrorCode::InvalidInput, "a sequence can't be {} long with {} new tokens, a past of {} and room for {}", length,
       tokens, held, capacity);
}

// Whether the result is the past and then the rows, with nothing between or after them.
bool only_appends(const ConcreteNode& write) {
  const size_t axis = axis_named(write.attributes, "axis");
  const int64_t rows = write.input(1).shape()[axis];
  const int64_t total = write.input(0).shape()[axis] + rows;
  const Ints lengths = write.input(2).to_ints();
  return total == write.output().shape()[axis] &&
         std::all_of(lengths.begin(), lengths.end(), [&](int64_t length) { return std::max(length, rows) == total; });
}

void alias_write_cache(const ConcreteNode& write, Aliases& aliases) {
  aliases.extends_input =
      around_axis(write.output().shape(), axis_named(write.attributes, "axis")).outer == 1 && only_appends(write);
}

Step prepare_write_cache(StepContext& context) {
  const size_t axis = axis_named(context.attributes, "axis");
  const size_t batch_axis = axis_named(context.attributes, "batch_axis");
  const Tensor& past = context.input(0);
  const Tensor& output = context.output();
  const size_t size = element_size(output.type());
  Ints rows = context.input(1).shape();
  const Ints row_strides = dense_strides(rows);
  const Ints strides = dense_strides(output.shape());
  const int64_t held = past.shape()[axis];
  const int64_t capacity = output.shape()[axis];

  Ints offsets;
  for (const int64_t length : context.input(2).to_ints()) {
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
    if (io.in(0) != io.out()) keep.run(io.in(0), io.out());
    for (size_t index = 0; index < offsets.size(); ++index) {
      write.run(io.in(1) + index * sequence_bytes, io.out() + offsets[index] * size);
    }
  };
}

void infer_slide_cache(ShapeContext& context) {
  context.set_type(2, ElementType::Int64);
  Dims dims = cache_dims(context);
  const Dim held = context.dims(0)[2];
  context.set_dims(0, dims);
  context.set_dims(1, {dims[0], dims[1], held + context.dims(1)[2], dims[3]});
  context.set_dims(2, {unify(product(context.dims(2)), dims[0], "the numbers of lengths and of sequences")});
  if (!held.is_number()) return;
  if (held.number() < context.attributes.integer("window")) return infer_write_cache(context);
  dims[2] = held;
  context.set_dims(0, dims);
}

// How many of a sequence's `length` rows a cache holds, or -1 if it can't hold the window. Callers share caches with
// ONNX Runtime, so this is its rule: a full cache drops all but the window at once.
int64_t rows_held(int64_t length, int64_t capacity, int64_t window) {
  if (length <= capacity) return length;
  return capacity < window ? -1 : window + (length - window) % (capacity - window + 1);
}

Step prepare_slide_cache(StepContext& context) {
  const Tensor& rows = context.input(1);
  return [window = context.attributes.integer("window"), batches = rows.dim(0), heads = rows.dim(1),
          tokens = rows.shape()[2], held = context.input(0).shape()[2], capacity = context.output().shape()[2],
          row_bytes = checked_size(rows.dim(3), element_size(rows.type()))](const Operands& io) {
    const auto bytes = [&](int64_t count) { return static_cast<size_t>(count) * row_bytes; };
    for (size_t batch = 0; batch < batches; ++batch) {
      const int64_t length = io.in<int64_t>(2)[batch];
      const int64_t added = std::min(length, tokens);
      const int64_t before = rows_held(length - added, held, window);
      const int64_t after = rows_held(length, capacity, window);
      if (before < 0 || after < 0) refuse_length(length, tokens, held, capacity);
      io.out<int64_t>(2)[batch] = before + added;
      for (size_t head = batch * heads; head < (batch + 1) * heads; ++head) {
        std::byte* all = io.out(1) + head * bytes(held + tokens);
        std::byte* next = io.out() + head * bytes(capacity);
        std::copy_n(io.in(0) + head * bytes(held), bytes(before), all);
        std::copy_n(io.in(1) + head * bytes(tokens), bytes(tokens), all + bytes(before));
        std::copy_n(all + bytes(before + added - after), bytes(after), next);
        if (before < held) std::memset(all + bytes(before + tokens), 0, bytes(held - before));
        if (after < capacity) std::memset(next + bytes(after), 0, bytes(capacity - after));
      }
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "WriteCache",
     .shape_inputs = slots(2, 3),
     .infer = infer_write_cache,
     .alias = alias_write_cache,
     .prepare = prepare_write_cache},
    {.name = "SlideCache", .shape_inputs = slots(3), .infer = infer_slide_cache, .prepare = prepare_slide_cache},
};

}  // namespace

std::span<const OpDef> cache_ops() { return kOps; }

}  // namespace tenrec
