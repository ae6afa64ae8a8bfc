// WriteCache(past, rows, lengths, capacity) is `past` with `rows` written into it along `axis`, so that each sequence
// along `batch_axis` then has its one of `lengths`. Rows that are more than that are padding, and all start at 0. The
// result is `capacity` long, filled up with zeros, unless `past` is longer.
#include <algorithm>
#include <cstring>

#include "kernels/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

size_t axis_named(const Attributes& attributes, std::string_view name) {
  return checked_size(attributes.integer(name));
}

void infer_write_cache(ShapeContext& context) {
  context.require_same_type(0, 1);
  const Dims& past = context.dims(0);
  Dims dims = context.dims(1);
  require(past.size() == dims.size(), "a cache of shape {} can't take rows of shape {}", past, dims);
  const size_t axis = axis_named(context.attributes, "axis");
  for (size_t other = 0; other < dims.size(); ++other) {
    dims[other] = other == axis ? Dim::unknown() : unify(dims[other], past[other], "the sizes of a cache and its rows");
  }
  context.set_dims(0, dims);
  unify(product(context.dims(2)), dims[axis_named(context.attributes, "batch_axis")],
        "the numbers of lengths and of sequences");
  const Dims capacity = context.contents(3);
  require(capacity.size() == 1, "the total length must be one number, but is {}", capacity);
  dims[axis] = max(past[axis], capacity[0]);
  context.set_dims(0, dims);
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

  bool appends = held + rows[axis] == capacity;
  Ints offsets;
  for (const int64_t length : context.input(2).to_ints()) {
    const int64_t start = std::max(length, rows[axis]) - rows[axis];
    if (length < 0 || start > held || start + rows[axis] > capacity) {
      fail(ErrorCode::InvalidInput, "a sequence can't be {} long with {} new tokens, a past of {} and room for {}",
           length, rows[axis], held, capacity);
    }
    appends = appends && start == held;
    offsets.push_back(std::ssize(offsets) * strides[batch_axis] + start * strides[axis]);
  }
  if (appends && checked_size(strides[axis], capacity) == output.count()) context.allow_extending();
  rows[batch_axis] = 1;
  return [keep = kernels::StridedCopy(past.shape(), dense_strides(past.shape()), strides, size),
          write = kernels::StridedCopy(rows, row_strides, strides, size), offsets, size,
          sequence_bytes = checked_size(row_strides[batch_axis], size),
          cleared = appends || held == capacity ? 0 : output.bytes()](const Operands& io) {
    if (cleared > 0) std::memset(io.out(), 0, cleared);
    if (io.in(0) != io.out()) keep.run(io.in(0), io.out());
    for (size_t index = 0; index < offsets.size(); ++index) {
      write.run(io.in(1) + index * sequence_bytes, io.out() + offsets[index] * size);
    }
  };
}

constexpr OpDef kOps[] = {
    {.name = "WriteCache", .shape_inputs = slots(2, 3), .infer = infer_write_cache, .prepare = prepare_write_cache}};

}  // namespace

std::span<const OpDef> cache_ops() { return kOps; }

}  // namespace tenrec
