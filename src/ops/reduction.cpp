#include "ops/reduction.h"

#include "ops/registry.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

void require_numbers(const ShapeContext& context) {
  require(context.type(0) != ElementType::String, "it takes numbers, not strings");
}

Dims reduced_dims(const Dims& dims, const Ints& axes, bool keep) {
  Dims result;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const bool reduced = axes.contains(static_cast<int64_t>(axis));
    if (!reduced || keep) result.push_back(reduced ? 1 : dims[axis]);
  }
  return result;
}

void infer_reduce(ShapeContext& context) {
  require_numbers(context);
  const auto& reduce = context.node.as<Reduce>();
  const Dims& dims = context.dims(Reduce::kInput);
  if (context.has(Reduce::kAxes) && !context.has_data(Reduce::kAxes) && reduce.keeps_axes) {
    context.set_dims(0, context.unknown_dims(dims.size()));
  }
  const Ints given = context.has(Reduce::kAxes) ? context.ints(Reduce::kAxes) : reduce.axes;
  context.set_dims(0, reduced_dims(dims, reduce.reduced_axes(given, dims.size()), reduce.keeps_axes));
}

void alias_reduction(const ConcreteNode& reduction, Aliases& aliases) {
  if (reduction.input(Reduce::kInput).count() == reduction.output().count()) aliases.views.push_back({});
}

constexpr OpDef reduction(std::string_view name) {
  return {.name = name,
          .parameters = &kParameterType<Reduce>,
          .shape_inputs = slots(Reduce::kAxes),
          .infer = infer_reduce,
          .alias = alias_reduction};
}

void infer_arg_reduce(ShapeContext& context) {
  context.set_type(0, ElementType::Int64);
  require_numbers(context);
  const auto& reduce = context.node.as<ArgReduce>();
  const Ints axes = normalize_axes({{reduce.axis}}, context.rank(ArgReduce::kInput));
  context.set_dims(0, reduced_dims(context.dims(ArgReduce::kInput), axes, reduce.keeps_axis));
}

constexpr OpDef kOps[] = {
    reduction("ReduceSum"),
    reduction("ReduceMean"),
    reduction("ReduceProd"),
    reduction("ReduceMax"),
    reduction("ReduceMin"),
    {.name = "ArgMax", .parameters = &kParameterType<ArgReduce>, .infer = infer_arg_reduce},
    {.name = "ArgMin", .parameters = &kParameterType<ArgReduce>, .infer = infer_arg_reduce},
};

}  // namespace

std::span<const OpDef> reduction_ops() { return kOps; }

Ints Reduce::reduced_axes(const Ints& given, size_t rank) const {
  return given.empty() && !empty_is_none ? axis_range(0, rank) : normalize_axis_set(given, rank);
}

}  // namespace tenrec
