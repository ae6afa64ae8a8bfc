// Operators that copy boxes of elements. They go by element size, never by type.
#include <algorithm>

#include "kernels/elementwise/strided_copy.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using kernels::StridedCopy;

// Output 0 is input 0, read as `shape` through `strides` from element `start` on.
struct StridedRead {
  Ints shape;
  Ints strides;
  int64_t start = 0;
};

void alias_read(const StridedRead& read, Aliases& aliases) {
  if (is_contiguous(read.shape, read.strides)) aliases.views.push_back({.offset = checked_size(read.start)});
}

Step prepare_read(const StridedRead& read, size_t element_bytes) {
  return
      [copy = StridedCopy(read.shape, read.strides, dense_strides(read.shape), element_bytes),
       offset = checked_size(read.start, element_bytes)](const Operands& io) { copy.run(io.in(0) + offset, io.out()); };
}

template <StridedRead (*kRead)(const ConcreteNode&)>
constexpr OpDef strided_read(OpDef definition) {
  definition.alias = [](const ConcreteNode& node, Aliases& aliases) { alias_read(kRead(node), aliases); };
  definition.prepare = [](StepContext& context) {
    return prepare_read(kRead(context), context.output().element_bytes());
  };
  return definition;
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
  const Dims dims = rank_from_perm ? context.unknown_dims(context.attributes.ints("perm").size()) : context.dims(0);
  context.set_dims(0, permuted(dims, permutation_of(context.attributes, dims.size())));
}

StridedRead read_of_transpose(const ConcreteNode& context) {
  const Tensor& input = context.input(0);
  const Ints permutation = permutation_of(context.attributes, input.rank());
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
  Dims dims = context.dims(0);
  if (!context.has_data(1) || !context.has_data(2) || context.has(3) != context.has_data(3) ||
      context.has(4) != context.has_data(4)) {
    context.set_dims(0, context.unknown_dims(dims.size()));
  }
  const auto axes = slice_axes(dims, context.contents(1), context.contents(2), optional_ints(3), optional_ints(4));
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = axes[axis].length;
  context.set_dims(0, dims);
}

StridedRead read_of_slice(const ConcreteNode& context) {
  const auto ints = [&](size_t input) { return context.has(input) ? context.input(input).to_ints() : Ints(); };
  const Ints& shape = context.input(0).shape();
  const auto axes = slice_axes(to_dims(shape), to_dims(ints(1)), to_dims(ints(2)), ints(3), ints(4));
  Ints strides = dense_strides(shape);
  int64_t start = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    start += axes[axis].start.number() * strides[axis];
    if (axes[axis].length != 1) strides[axis] *= axes[axis].step;
  }
  return {context.output().shape(), strides, start};
}

void infer_expand(ShapeContext& context) {
  context.require_index_type(1);
  Dims target = context.contents(1);
  for (Dim& dim : target) {
    if (!dim.is_increasing()) dim = context.unknown();
  }
  context.set_dims(0, broadcast(context.dims(0), target));
}

StridedRead read_of_expand(const ConcreteNode& context) {
  const Ints& shape = context.output().shape();
  return {shape, broadcast_strides(context.input(0).shape(), shape.size())};
}

void infer_tile(ShapeContext& context) {
  Dims dims = context.dims(0);
  const Dims repeats = context.contents(1);
  require(repeats.size() == dims.size(), "repeats is {}, but the input has rank {}", repeats, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    dims[axis] = repeats[axis].is_increasing() ? dims[axis] * repeats[axis] : context.unknown();
  }
  context.set_dims(0, dims);
}

StridedRead read_of_tile(const ConcreteNode& context) {
  const Ints& input = context.input(0).shape();
  const Ints input_strides = dense_strides(input);
  Ints shape;
  Ints strides;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    shape.append(Ints{context.output().shape()[axis] / input[axis], input[axis]});
    strides.append(Ints{0, input_strides[axis]});
  }
  return {shape, strides};
}

void infer_concat(ShapeContext& context) {
  std::optional<Dims> dims;
  Dim length = 0;
  size_t axis = 0;
  for (size_t input = 0; input < context.input_count(); ++input) {
    context.require_same_type(0, input);
    if (!context.has_rank(input)) {
      length = length + context.unknown();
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

void alias_concat(const ConcreteNode& concat, Aliases& aliases) {
  const Tensor& output = concat.output();
  const size_t axis = normalize_axis(concat.attributes.integer("axis"), output.rank());
  const auto [outer, length, inner] = around_axis(output.shape(), axis);
  for (size_t slot = 0, offset = 0; slot < concat.input_count(); offset += concat.input(slot++).dim(axis) * inner) {
    const size_t count = concat.input(slot).count();
    if (count == output.count()) return aliases.views.push_back({.input = slot});
    if (count > 0 && (outer == 1 || axis + 1 == output.rank()))
      aliases.parts.push_back({slot, offset, outer == 1 ? 0 : length});
  }
}

// Append is the Concat of a cache and its new rows, which may go where the cache lies.
void alias_append(const ConcreteNode& append, Aliases& aliases) {
  alias_concat(append, aliases);
  aliases.extends_input = aliases.views.empty();
}

Step prepare_concat(StepContext& context) {
  const Tensor& output = context.output();
  const size_t axis = normalize_axis(context.attributes.integer("axis"), output.rank());
  const size_t size = element_size(output.type());
  const Ints strides = dense_strides(output.shape());
  std::vector<Piece> pieces;
  size_t offset = 0;
  for (size_t slot = 0; slot < context.input_count(); ++slot) {
    const Tensor& part = context.input(slot);
    if (part.count() == 0) continue;
    pieces.push_back({slot, offset, StridedCopy(part.shape(), dense_strides(part.shape()), strides, size)});
    offset += checked_size(part.dim(axis), strides[axis], size);
  }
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
    dims[axis] = sizes[output].is_increasing() ? sizes[output] : context.unknown();
    context.set_dims(output, dims);
  }
  require(!conflicts(sum, whole), "the sizes {} don't add up to {}", sizes, whole);
}

void alias_split(const ConcreteNode& split, Aliases& aliases) {
  const Tensor& input = split.input(0);
  const size_t axis = normalize_axis(split.attributes.integer("axis", 0), input.rank());
  const Ints strides = dense_strides(input.shape());
  for (size_t slot = 0, offset = 0; slot < split.output_count(); ++slot) {
    const Ints& shape = split.output(slot).shape();
    if (is_contiguous(shape, strides)) aliases.views.push_back({.offset = offset, .output = slot});
    offset += checked_size(shape[axis], strides[axis]);
  }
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
    if (!context.is_view(slot))
      pieces.push_back({slot, offset, StridedCopy(shape, strides, dense_strides(shape), size)});
    offset += checked_size(shape[axis], strides[axis], size);
  }
  return [pieces = std::move(pieces)](const Operands& io) {
    for (const Piece& piece : pieces) piece.copy.run(io.in(0) + piece.offset, io.out(piece.slot));
  };
}

constexpr OpDef kOps[] = {
    strided_read<read_of_transpose>({.name = "Transpose", .infer = infer_transpose}),
    strided_read<read_of_slice>({.name = "Slice", .shape_inputs = slots(1, 2, 3, 4), .infer = infer_slice}),
    strided_read<read_of_expand>({.name = "Expand", .shape_inputs = slots(1), .infer = infer_expand}),
    strided_read<read_of_tile>({.name = "Tile", .shape_inputs = slots(1), .infer = infer_tile}),
    {.name = "Concat", .infer = infer_concat, .alias = alias_concat, .prepare = prepare_concat},
    {.name = "Append", .infer = infer_concat, .alias = alias_append, .prepare = prepare_concat},
    {.name = "Split", .shape_inputs = slots(1), .infer = infer_split, .alias = alias_split, .prepare = prepare_split},
};

}  // namespace

std::span<const OpDef> movement_ops() { return kOps; }

}  // namespace tenrec
