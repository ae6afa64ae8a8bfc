// Operators that read a shape, make one from numbers, or give the same elements another.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/elementwise/convert.h"
#include "ops/registry.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

using enum ElementType;

Step write_ints(const Ints& values) {
  return [values](const Operands& io) { std::copy(values.begin(), values.end(), io.out<int64_t>()); };
}

void infer_shape(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(0, {context.has_rank(0) ? static_cast<int64_t>(context.rank(0)) : context.unknown()});
}

Step prepare_shape(StepContext& context) { return write_ints(context.input(0).shape()); }

void infer_size(ShapeContext& context) {
  context.set_type(0, Int64);
  context.set_dims(0, {});
}

Step prepare_size(StepContext& context) { return write_ints({static_cast<int64_t>(context.input(0).count())}); }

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

double real_of(const Tensor& scalar) {
  double value = 0;
  kernels::convert(scalar.type(), scalar.data(), Float64, &value, 1);
  return value;
}

Dim range_length(const ShapeContext& context) {
  const bool concrete = context.has_data(0) && context.has_data(1) && context.has_data(2);
  if (is_float(context.type(0))) {
    if (!concrete) return context.unknown();
    const double span = real_of(context.data(1)) - real_of(context.data(0));
    const double steps = span / real_of(context.data(2));
    require(std::fabs(steps) < 0x1p62, "a range of {} in steps of {} has no length", span, real_of(context.data(2)));
    return static_cast<int64_t>(std::max(std::ceil(steps), 0.0));
  }
  const Dim delta = context.contents(2)[0];
  if (!delta.is_number()) return context.unknown();
  require(delta != 0, "delta is 0");
  const Dim start = context.contents(0)[0];
  const Dim limit = context.contents(1)[0];
  const bool rising = delta.number() > 0;
  if (!concrete) return max(ceil_divide(rising ? limit - start : start - limit, rising ? delta : 0 - delta), 0);
  // Unsigned, since the ends may be further apart than int64 reaches.
  if (rising ? limit.number() <= start.number() : limit.number() >= start.number()) return 0;
  const uint64_t sign = rising ? 1 : UINT64_MAX;
  const uint64_t span = (static_cast<uint64_t>(limit.number()) - static_cast<uint64_t>(start.number())) * sign;
  return static_cast<int64_t>(std::min<uint64_t>(divide_up(span, delta.number() * sign), INT64_MAX));
}

void infer_range(ShapeContext& context) {
  require(is_float(context.type(0)) || is_integer(context.type(0)), "a range of {} makes no sense", context.type(0));
  for (size_t input = 0; input < 3; ++input) {
    context.require_same_type(0, input);
    if (!context.has_rank(input) || !product(context.dims(input)).is_number())
      return context.set_dims(0, {context.unknown()});
    require(product(context.dims(input)) == 1, "input {} must be one number, but has shape {}", input,
            context.dims(input));
  }
  context.set_dims(0, {range_length(context)});
}

template <class Wide>
Step write_range(ElementType wide_type, const Tensor& output, Wide start, Wide delta) {
  return [=, type = output.type(), count = output.count()](const Operands& io) {
    std::array<Wide, 64> block{};
    for (size_t done = 0; done < count; done += block.size()) {
      const size_t length = std::min(block.size(), count - done);
      for (size_t index = 0; index < length; ++index) block[index] = start + static_cast<Wide>(done + index) * delta;
      kernels::convert(wide_type, block.data(), type, io.out() + done * element_size(type), length);
    }
  };
}

Step prepare_range(StepContext& context) {
  const Tensor& start = context.input(0);
  const Tensor& delta = context.input(2);
  if (is_float(start.type())) return write_range<double>(Float64, context.output(), real_of(start), real_of(delta));
  return write_range<uint64_t>(Int64, context.output(), start.to_ints()[0], delta.to_ints()[0]);
}

constexpr OpDef kOps[] = {
    {.name = "Shape", .flags = OpDef::kShapeOnly, .infer = infer_shape, .prepare = prepare_shape},
    {.name = "Size", .flags = OpDef::kShapeOnly, .infer = infer_size, .prepare = prepare_size},
    {.name = "Reshape", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_reshape},
    {.name = "Regroup", .flags = OpDef::kView, .infer = infer_regroup},
    {.name = "Flatten", .flags = OpDef::kView, .infer = infer_flatten},
    {.name = "Squeeze", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_squeeze},
    {.name = "Unsqueeze", .flags = OpDef::kView, .shape_inputs = slots(1), .infer = infer_unsqueeze},
    {.name = "Range", .shape_inputs = slots(0, 1, 2), .infer = infer_range, .prepare = prepare_range},
};

}  // namespace

std::span<const OpDef> shape_ops() { return kOps; }

}  // namespace tenrec
