#include "ops/movement.h"

#include <algorithm>

#include "base/checked.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

void infer_transpose(ShapeContext& context) {
  const auto& transpose = context.node.as<Transpose>();
  const bool rank_from_permutation = !context.has_rank(Transpose::kInput) && !transpose.reverses;
  const Dims dims =
      rank_from_permutation ? context.unknown_dims(transpose.permutation.size()) : context.dims(Transpose::kInput);
  context.set_dims(0, permuted(dims, transpose.permutation_for(dims.size())));
}

StridedRead read_of_transpose(const ConcreteNode& context) {
  const Tensor& input = context.input(Transpose::kInput);
  const Ints permutation = context.node.as<Transpose>().permutation_for(input.rank());
  return {context.output().shape(), permuted(dense_strides(input.shape()), permutation)};
}

struct SliceAxis {
  Dim start;
  Dim length;
  int64_t step;
};

// An index as Slice reads it: from the end if negative, then clamped.
Dim clamp_index(Dim index, Dim size, Dim low, Dim high) {
  if (!index.is_number()) return index.is_nonnegative() ? min(index, high) : Dim::unknown_integer();
  // Exporters write "to the end" as the largest int32 or int64.
  const int64_t endless = size.is_number() ? int64_t{1} << 62 : INT32_MAX;
  if (index.number() >= endless) return high;
  if (index.number() <= -endless) return min(low, high);
  return min(max(index.number() < 0 ? index + size : index, low), high);
}

SliceAxis slice_axis(Dim size, Dim start, Dim end, int64_t step) {
  require(step != 0, "a step is 0");
  step = std::clamp(step, -(int64_t{1} << 33), int64_t{1} << 33);
  const Dim high = step > 0 ? size : size - 1;
  const Dim first = clamp_index(start, size, 0, high);
  const Dim stop = clamp_index(end, size, step > 0 ? 0 : -1, high);
  return {first, max(ceil_divide(step > 0 ? stop - first : first - stop, std::abs(step)), 0), step};
}

// One entry for each axis of the input. Absent `axes` and `steps` are empty.
SmallVector<SliceAxis> slice_axes(const Dims& dims, const Dims& starts, const Dims& ends, Ints axes, Ints steps) {
  axes = normalize_axes(axes.empty() ? axis_range(0, starts.size()) : axes, dims.size());
  if (steps.empty()) steps = Ints(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "starts, ends, axes and steps must be of one length");
  SmallVector<SliceAxis> result;
  for (const Dim size : dims) result.push_back({0, size, 1});
  for (size_t index = 0; index < axes.size(); ++index) {
    result[axes[index]] = slice_axis(dims[axes[index]], starts[index], ends[index], steps[index]);
  }
  return result;
}

void infer_slice(ShapeContext& context) {
  const auto optional_ints = [&](size_t input) { return context.has(input) ? context.ints(input) : Ints(); };
  Dims dims = context.dims(Slice::kInput);
  if (!context.has_data(Slice::kStarts) || !context.has_data(Slice::kEnds) ||
      context.has(Slice::kAxes) != context.has_data(Slice::kAxes) ||
      context.has(Slice::kSteps) != context.has_data(Slice::kSteps)) {
    context.set_dims(0, context.unknown_dims(dims.size()));
  }
  const auto axes = slice_axes(dims, context.contents(Slice::kStarts), context.contents(Slice::kEnds),
                               optional_ints(Slice::kAxes), optional_ints(Slice::kSteps));
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = axes[axis].length;
  context.set_dims(0, dims);
}

StridedRead read_of_slice(const ConcreteNode& context) {
  const auto ints = [&](size_t input) { return context.has(input) ? context.input(input).to_ints() : Ints(); };
  const Ints& shape = context.input(Slice::kInput).shape();
  const auto axes = slice_axes(to_dims(shape), to_dims(ints(Slice::kStarts)), to_dims(ints(Slice::kEnds)),
                               ints(Slice::kAxes), ints(Slice::kSteps));
  Ints strides = dense_strides(shape);
  int64_t start = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    start += axes[axis].start.number() * strides[axis];
    if (axes[axis].length != 1) strides[axis] *= axes[axis].step;
  }
  return {context.output().shape(), strides, start};
}

void infer_expand(ShapeContext& context) {
  context.require_index_type(Expand::kShape);
  Dims target = context.contents(Expand::kShape);
  for (Dim& dim : target) {
    if (!dim.is_increasing()) dim = context.unknown();
  }
  context.set_dims(0, broadcast(context.dims(Expand::kInput), target));
}

StridedRead read_of_expand(const ConcreteNode& context) {
  const Ints& shape = context.output().shape();
  return {shape, broadcast_strides(context.input(Expand::kInput).shape(), shape.size())};
}

void infer_tile(ShapeContext& context) {
  Dims dims = context.dims(Tile::kInput);
  const Dims repeats = context.contents(Tile::kRepeats);
  require(repeats.size() == dims.size(), "repeats is {}, but the input has rank {}", repeats, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = repeats[axis].is_increasing() ? dims[axis] * repeats[axis] : context.unknown();
  }
  context.set_dims(0, dims);
}

StridedRead read_of_tile(const ConcreteNode& context) {
  const Ints& input = context.input(Tile::kInput).shape();
  const Ints input_strides = dense_strides(input);
  Ints shape;
  Ints strides;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    shape.append(Ints{context.output().shape()[axis] / input[axis], input[axis]});
    strides.append(Ints{0, input_strides[axis]});
  }
  return {shape, strides};
}

void alias_read(const ConcreteNode& concrete, Aliases& aliases) {
  const StridedRead read = strided_read_of(concrete);
  if (is_contiguous(read.shape, read.strides)) aliases.views.push_back({.offset = checked_size(read.start)});
}

constexpr OpDef kOps[] = {
    {.name = "Transpose", .parameters = &kParameterType<Transpose>, .infer = infer_transpose, .alias = alias_read},
    {.name = "Slice",
     .shape_inputs = slots(Slice::kStarts, Slice::kEnds, Slice::kAxes, Slice::kSteps),
     .infer = infer_slice,
     .alias = alias_read},
    {.name = "Expand", .shape_inputs = slots(Expand::kShape), .infer = infer_expand, .alias = alias_read},
    {.name = "Tile", .shape_inputs = slots(Tile::kRepeats), .infer = infer_tile, .alias = alias_read},
};

}  // namespace

std::span<const OpDef> movement_ops() { return kOps; }

Ints Transpose::permutation_for(size_t rank) const {
  Ints axes = reverses ? axis_range(0, rank) : permutation;
  if (reverses) std::reverse(axes.begin(), axes.end());
  require(axes.size() == rank, "perm is {}, but the input has rank {}", axes, rank);
  return normalize_axes(axes, rank);
}

StridedRead strided_read_of(const ConcreteNode& concrete) {
  if (concrete.node.is("Transpose")) return read_of_transpose(concrete);
  if (concrete.node.is("Slice")) return read_of_slice(concrete);
  return concrete.node.is("Expand") ? read_of_expand(concrete) : read_of_tile(concrete);
}

}  // namespace tenrec
