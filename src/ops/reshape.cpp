// Operators that give the same elements another shape. They are views, and so have no step.
#include <algorithm>

#include "ops/registry.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

// Sets the output to `dims`, in which one -1 takes what is left of the input.
void set_reshaped(ShapeContext& context, Dims dims) {
  const auto open = static_cast<size_t>(std::find(dims.begin(), dims.end(), -1) - dims.begin());
  const Dims asked = dims;
  if (open < dims.size()) dims[open] = 1;
  for (const Dim dim : dims) require(!dim.is_number() || dim.number() >= 0, "{} is not a shape", asked);
  if (!context.has_rank(0)) {
    if (open < dims.size()) dims[open] = context.unknown();
    return context.set_dims(0, dims);
  }
  const Dim count = product(context.dims(0));
  if (open < dims.size()) {
    const Dim others = product(dims);
    require(others != 0, "the -1 in the shape {} could be any size", asked);
    dims[open] = floor_divide(count, others);
  }
  require(!conflicts(count, product(dims)), "a tensor of shape {} can't take the shape {}", context.dims(0), asked);
  context.set_dims(0, dims);
}

Dim input_dim(ShapeContext& context, size_t axis) {
  return context.has_rank(0) ? context.dims(0)[normalize_axis(static_cast<int64_t>(axis), context.rank(0))]
                             : context.unknown();
}

// Whether `size` is made of the input's own dimensions, so that it is never -1, and 0 only if the input is empty.
bool is_part_of_input(ShapeContext& context, Dim size) {
  if (!context.has_rank(0)) return false;
  const Dims& input = context.dims(0);
  for (size_t first = 0; first < input.size(); ++first) {
    const bool was_broadcast_with_it = !input[first].is_number() && broadcast(input[first], size) == input[first];
    if (was_broadcast_with_it) return true;
    Dim joined = 1;
    for (const Dim dim : input.slice(first)) {
      joined = joined * dim;
      if (joined == size) return true;
    }
  }
  return size.is_nonnegative() && floor_divide(product(input), size) * size == product(input);
}

// A computed size may turn out to be 0 or -1, and the dimension is then another.
void infer_reshape(ShapeContext& context) {
  context.require_index_type(1);
  const int64_t least_size = context.attributes.flag("allowzero") ? 0 : 1;
  Dims dims = context.contents(1);
  const bool covers_input = context.has_rank(0) &&
                            std::all_of(dims.begin(), dims.end(), [](Dim dim) { return dim.is_nonnegative(); }) &&
                            product(dims) == product(context.dims(0));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Dim& dim = dims[axis];
    if (dim == 0 && least_size > 0) {
      dim = input_dim(context, axis);
    } else if (!dim.is_number() && !covers_input && !(dim - least_size).is_nonnegative() &&
               !is_part_of_input(context, dim)) {
      dim = context.unknown();
    }
  }
  set_reshaped(context, dims);
}

// A reshape that follows from its input's shape alone; see Builder::regroup.
void infer_regroup(ShapeContext& context) {
  const Ints& sources = context.attributes.ints("sources");
  Dims dims = to_dims(context.attributes.ints("factors"));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (sources[axis] >= 0) dims[axis] = dims[axis] * input_dim(context, sources[axis]);
  }
  // The dimensions that are carried over say nothing about the one that is left, and may be 0.
  const Dim divisor = 0 - product(to_dims(context.attributes.ints("factors")));
  if (divisor.number() > 0 && context.has_rank(0)) {
    Dims rest = context.dims(0);
    for (const int64_t source : sources) {
      if (source >= 0) rest[source] = 1;
    }
    std::replace(dims.begin(), dims.end(), Dim(-1), floor_divide(product(rest), divisor));
  }
  set_reshaped(context, dims);
}

void infer_flatten(ShapeContext& context) {
  if (!context.has_rank(0)) return context.set_dims(0, context.unknown_dims(2));
  const Dims& dims = context.dims(0);
  const int64_t given = context.attributes.integer("axis");
  const size_t axis = given == std::ssize(dims) ? dims.size() : normalize_axis(given, dims.size());
  context.set_dims(0, {product(dims.slice(0, axis)), product(dims.slice(axis))});
}

void infer_squeeze(ShapeContext& context) {
  const Dims& input = context.dims(0);
  const Ints axes = context.has(1) ? normalize_axis_set(context.ints(1), input.size()) : Ints();
  Dims dims;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (axes.empty() && !input[axis].is_number()) throw NotYetKnown();
    if (axes.empty() ? input[axis] == 1 : axes.contains(static_cast<int64_t>(axis))) {
      require(!conflicts(input[axis], 1), "axis {} of the shape {} can't be squeezed", axis, input);
    } else {
      dims.push_back(input[axis]);
    }
  }
  context.set_dims(0, dims);
}

void infer_unsqueeze(ShapeContext& context) {
  const Dims& input = context.dims(0);
  if (!context.has_data(1)) return context.set_dims(0, context.unknown_dims(input.size() + context.contents(1).size()));
  const Ints given = context.ints(1);
  Dims dims(input.size() + given.size(), 1);
  const Ints axes = normalize_axes(given, dims.size());
  for (size_t axis = 0, next = 0; axis < dims.size(); ++axis) {
    if (!axes.contains(static_cast<int64_t>(axis))) dims[axis] = input[next++];
  }
  context.set_dims(0, dims);
}

constexpr OpDef kOps[] = {
    {.name = "Reshape", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_reshape},
    {.name = "Regroup", .flags = OpDef::kView, .infer = infer_regroup},
    {.name = "Flatten", .flags = OpDef::kView, .infer = infer_flatten},
    {.name = "Squeeze", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_squeeze},
    {.name = "Unsqueeze", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_unsqueeze},
};

}  // namespace

std::span<const OpDef> reshape_ops() { return kOps; }

}  // namespace tenrec
