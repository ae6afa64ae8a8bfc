#include "kernels/attention/rotary.h"

#include "ops/registry.h"

// Rotary(x, cosines, sines) turns pairs of elements along the last of x's four axes: one from each half, or with
// `interleaved` two neighbours. The tables have an entry for each pair, and broadcast to the other axes. They cover the
// first `width` elements, and the rest stay as they are; a `width` of 0 means all, and -1 as many as they do cover.
// With `by_element` it stands for plain arithmetic: each element has an entry of its own, and x broadcasts too.
namespace tenrec {
namespace {

constexpr size_t kRank = 4;

void infer_rotary(ShapeContext& context) {
  for (size_t input = 0; input < 3; ++input) context.require_float32(input);
  const bool by_element = context.attributes.flag("by_element");
  const Dims x = by_element ? broadcast(context.dims(0), context.dims(1)) : context.dims(0);
  context.set_dims(0, x);
  const Dims& table = context.dims(1);
  const Dims& sines = context.dims(2);
  bool fits = x.size() == kRank && !table.empty() && table.size() <= kRank && sines.size() == table.size();
  for (size_t axis = 0; fits && axis < table.size(); ++axis) {
    fits = !conflicts(table[axis], sines[axis]) &&
           (axis + 1 == table.size() || !table[axis].is_number() || table[axis] == 1 ||
            !conflicts(table[axis], x[kRank - table.size() + axis]));
  }
  if (fits) {
    const Dim covered = table.back() * (by_element ? 1 : 2);
    const int64_t width = context.attributes.integer("width", 0);
    const Dim spare = x.back() - covered;
    fits = (!spare.is_number() || spare.number() >= 0) &&
           (width < 0 || !conflicts(covered, width == 0 ? x.back() : width));
  }
  require(fits, "cosines of shape {} and sines of shape {} don't fit heads of shape {}", table, sines, x);
}

Step prepare_rotary(StepContext& context) {
  const Tensor& y = context.output();
  const Ints& table = context.input(1).shape();
  const bool by_element = context.attributes.flag("by_element");
  const size_t pairs = checked_size(table.back()) / (by_element ? 2 : 1);
  kernels::Rotary shape{.row_size = y.dim(3),
                        .pairs = pairs,
                        .interleaved = context.attributes.flag("interleaved"),
                        .second_entries = by_element ? pairs : 0};
  const Ints x_strides = broadcast_strides(context.input(0).shape(), kRank);
  const Ints strides = broadcast_strides(table, kRank);
  for (size_t axis = 0; axis < kernels::Rotary::kAxes; ++axis) {
    shape.rows[axis] = y.dim(axis);
    shape.x_strides[axis] = checked_size(x_strides[axis]);
    shape.table_strides[axis] = checked_size(strides[axis]);
  }
  return [shape](const Operands& io) {
    kernels::rotate(shape, io.in<float>(0), io.in<float>(1), io.in<float>(2), io.out<float>());
  };
}

constexpr OpDef kOps[] = {
    {.name = "Rotary", .in_place_inputs = slots(0), .infer = infer_rotary, .prepare = prepare_rotary}};

}  // namespace

std::span<const OpDef> rotary_ops() { return kOps; }

}  // namespace tenrec
