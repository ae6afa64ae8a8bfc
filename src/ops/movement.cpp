// Operators that copy boxes of elements. They go by element size, never by type.
#include <algorithm>

#include "kernels/elementwise/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::StridedCopy;

// Output 0 is input 0, read as `shape` through `strides` from element `start` on.
Step read_strided(StepContext& context, const Ints& shape, const Ints& strides, int64_t start = 0) {
  const size_t size = element_size(context.input(0).type());
  const size_t offset = checked_size(start, size);
  const StridedCopy copy(shape, strides, dense_strides(shape), size);
  if (copy.is_contiguous()) return context.view(0, offset);
  return [copy, offset](const Operands& io) { copy.run(io.in(0) + offset, io.out()); };
}

// Without `perm`, Transpose reverses the axes.
Ints permutation_of(const Attributes& attributes, size_t rank) {
  Ints permutation = attributes.has("perm") ? attributes.ints("perm") : axis_range(0, rank);
  if (!attributes.has("perm")) std::reverse(permutation.begin(), permutation.end());
  require(permutation.size() == rank, "perm is {}, but the input has rank {}", permutation, rank);
  return normalize_axes(permutation, rank);
}

void infer_transpose(ShapeContext& context) {
  const bool rank_from_perm = !context.has_rank(0) && context.attributes.has("perm");
  const Dims dims = rank_from_perm ? unknown_dims(context.attributes.ints("perm").size()) : context.dims(0);
  context.set_dims(0, permuted(dims, permutation_of(context.attributes, dims.size())));
}

Step prepare_transpose(StepContext& context) {
  const Tensor& input = context.input(0);
  const Ints permutation = permutation_of(context.attributes, input.rank());
  return read_strided(context, context.output().shape(), permuted(dense_strides(input.shape()), permutation));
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
  Dims dims = context.dims(0);
  if (!context.has_data(1) || !context.has_data(2) || context.has(3) != context.has_data(3) ||
      context.has(4) != context.has_data(4)) {
    context.set_dims(0, unknown_dims(dims.size()));
  }
  const auto axes = slice_axes(dims, context.contents(1), context.contents(2), optional_ints(3), optional_ints(4));
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = axes[axis].length;
  context.set_dims(0, dims);
}

Step prepare_slice(StepContext& context) {
  const auto ints = [&](size_t input) { return context.has(input) ? context.input(input).to_ints() : Ints(); };
  const Ints& shape = context.input(0).shape();
  const auto axes = slice_axes(to_dims(shape), to_dims(ints(1)), to_dims(ints(2)), ints(3), ints(4));
  Ints strides = dense_strides(shape);
  int64_t start = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    start += axes[axis].start.number() * strides[axis];
    if (axes[axis].length != 1) strides[axis] *= axes[axis].step;
  }
  return read_strided(context, context.output().shape(), strides, start);
}

void infer_expand(ShapeContext& context) {
  context.require_index_type(1);
  Dims target = context.contents(1);
  for (Dim& dim : target) {
    if (!dim.is_increasing()) dim = Dim::unknown();
  }
  context.set_dims(0, broadcast(context.dims(0), target));
}

Step prepare_expand(StepContext& context) {
  const Ints& shape = context.output().shape();
  return read_strided(context, shape, broadcast_strides(context.input(0).shape(), shape.size()));
}

void infer_tile(ShapeContext& context) {
  Dims dims = context.dims(0);
  const Dims repeats = context.contents(1);
  require(repeats.size() == dims.size(), "repeats is {}, but the input has rank {}", repeats, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = repeats[axis].is_increasing() ? dims[axis] * repeats[axis] : Dim::unknown();
  }
  context.set_dims(0, dims);
}

Step prepare_tile(StepContext& context) {
  const Ints& input = context.input(0).shape();
  const Ints input_strides = dense_strides(input);
  Ints shape;
  Ints strides;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    shape.append(Ints{context.output().shape()[axis] / input[axis], input[axis]});
    strides.append(Ints{0, input_strides[axis]});
  }
  return read_strided(context, shape, strides);
}

// `in_place` marks a cache that grows along axis 0.
void infer_concat(ShapeContext& context) {
  std::optional<Dims> dims;
  Dim length = 0;
  size_t axis = 0;
  for (size_t input = 0; input < context.input_count(); ++input) {
    context.require_same_type(0, input);
    if (!context.has_rank(input)) {
      length = length + Dim::unknown();
      continue;
    }
    const Dims& part = context.dims(input);
    if (!dims) dims = part;
    require(part.size() == dims->size(), "the shapes {} and {} are of different ranks", *dims, part);
    axis = normalize_axis(context.attributes.integer("axis"), part.size());
    length = length + part[axis];
    for (size_t other = 0; other < part.size(); ++other) {
      if (other != axis) (*dims)[other] = unify((*dims)[other], part[other], "the dimensions that aren't joined");
    }
  }
  if (!dims) throw NotYetKnown();
  (*dims)[axis] = length;
  context.set_dims(0, *dims);
}

// One piece of a tensor that is joined or split along an axis.
struct Piece {
  size_t slot;
  size_t offset;  // In the whole, in bytes.
  StridedCopy copy;
};

Step prepare_concat(StepContext& context) {
  const Tensor& output = context.output();
  const size_t axis = normalize_axis(context.attributes.integer("axis"), output.rank());
  const size_t size = element_size(output.type());
  const Ints strides = dense_strides(output.shape());
  std::vector<Piece> pieces;
  size_t offset = 0;
  for (size_t slot = 0; slot < context.input_count(); ++slot) {
    const Tensor& part = context.input(slot);
    if (part.count() == output.count()) return context.view(slot);
    if (part.count() == 0) continue;
    pieces.push_back({slot, offset, StridedCopy(part.shape(), dense_strides(part.shape()), strides, size)});
    if (pieces.back().copy.is_contiguous()) {
      context.requests.placements.push_back({slot, offset, 0});
    } else if (axis + 1 == output.rank()) {
      context.requests.placements.push_back({slot, offset, output.dim(axis)});
    }
    offset += checked_size(part.dim(axis), strides[axis], size);
  }
  if (context.attributes.flag("in_place")) context.allow_extending();
  return [pieces = std::move(pieces)](const Operands& io) {
    for (const Piece& piece : pieces) {
      std::byte* target = io.out() + piece.offset;
      if (io.in(piece.slot) != target) piece.copy.run(io.in(piece.slot), target);
    }
  };
}

// Without sizes, the pieces are equal; with `uneven`, the last may be shorter.
void infer_split(ShapeContext& context) {
  Dims dims = context.dims(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis", 0), dims.size());
  const Dim whole = dims[axis];
  const auto count = static_cast<int64_t>(context.output_count());
  Dims sizes(count, context.attributes.flag("uneven") ? ceil_divide(whole, count) : floor_divide(whole, count));
  if (context.attributes.flag("uneven")) sizes.back() = whole - sizes[0] * (count - 1);
  if (context.has(1)) sizes = context.contents(1);
  require(std::ssize(sizes) == count, "there are {} outputs for the sizes {}", count, sizes);
  Dim sum = 0;
  for (size_t output = 0; output < sizes.size(); ++output) {
    sum = sum + sizes[output];
    dims[axis] = sizes[output].is_increasing() ? sizes[output] : Dim::unknown();
    context.set_dims(output, dims);
  }
  require(!conflicts(sum, whole), "the sizes {} don't add up to {}", sizes, whole);
}

Step prepare_split(StepContext& context) {
  const Tensor& input = context.input(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis", 0), input.rank());
  const size_t size = element_size(input.type());
  const Ints strides = dense_strides(input.shape());
  std::vector<Piece> pieces;
  size_t offset = 0;
  for (size_t slot = 0; slot < context.output_count(); ++slot) {
    const Ints& shape = context.output(slot).shape();
    const StridedCopy copy(shape, strides, dense_strides(shape), size);
    if (copy.is_contiguous()) {
      context.view(0, offset, slot);
    } else {
      pieces.push_back({slot, offset, copy});
    }
    offset += checked_size(shape[axis], strides[axis], size);
  }
  if (pieces.empty()) return {};
  return [pieces = std::move(pieces)](const Operands& io) {
    for (const Piece& piece : pieces) piece.copy.run(io.in(0) + piece.offset, io.out(piece.slot));
  };
}

constexpr OpDef kOps[] = {
    {.name = "Transpose", .infer = infer_transpose, .prepare = prepare_transpose},
    {.name = "Slice", .shape_inputs = slots(1, 2, 3, 4), .infer = infer_slice, .prepare = prepare_slice},
    {.name = "Expand", .shape_inputs = slots(1), .infer = infer_expand, .prepare = prepare_expand},
    {.name = "Tile", .shape_inputs = slots(1), .infer = infer_tile, .prepare = prepare_tile},
    {.name = "Concat", .infer = infer_concat, .prepare = prepare_concat},
    {.name = "Split", .shape_inputs = slots(1), .infer = infer_split, .prepare = prepare_split},
};

}  // namespace

std::span<const OpDef> movement_ops() { return kOps; }

}  // namespace tenrec
