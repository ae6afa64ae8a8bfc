#include "kernels/elementwise/convert.h"
#include "kernels/elementwise/wide.h"
#include "kernels/reduce/arg_reduce.h"
#include "kernels/reduce/reduce.h"
#include "ops/registry.h"
#include "tensor/axis_set.h"

namespace tenrec {
namespace {

using kernels::BinaryOp;

void require_numbers(const ShapeContext& context) {
  require(context.type(0) != ElementType::String, "it takes numbers, not strings");
}

Dims reduced_dims(const Dims& dims, const Ints& axes, const Attributes& attributes) {
  const bool keep = attributes.flag("keepdims", true);
  Dims result;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const bool reduced = axes.contains(static_cast<int64_t>(axis));
    if (!reduced || keep) result.push_back(reduced ? 1 : dims[axis]);
  }
  return result;
}

// `noop_with_empty_axes` is there only when the axes are an input.
Ints reduced_axes(const Ints& given, size_t rank, const Attributes& attributes) {
  if (given.empty() && !attributes.flag("noop_with_empty_axes")) return axis_range(0, rank);
  return normalize_axis_set(given, rank);
}

void infer_reduce(ShapeContext& context) {
  require_numbers(context);
  const Dims& dims = context.dims(0);
  if (context.has(1) && !context.has_data(1) && context.attributes.flag("keepdims", true)) {
    context.set_dims(0, context.unknown_dims(dims.size()));
  }
  const Ints given = context.has(1) ? context.ints(1) : context.attributes.ints("axes");
  context.set_dims(0, reduced_dims(dims, reduced_axes(given, dims.size(), context.attributes), context.attributes));
}

void alias_reduction(const ConcreteNode& reduction, Aliases& aliases) {
  if (reduction.input(0).count() == reduction.output().count()) aliases.views.push_back({});
}

Step prepare_reduction(StepContext& context, BinaryOp op, bool average) {
  const Tensor& x = context.input(0);
  const Ints given = context.has(1) ? context.input(1).to_ints() : context.attributes.ints("axes");
  const kernels::Reduction reduction(op, average, x.type(), x.shape(),
                                     reduced_axes(given, x.rank(), context.attributes));
  context.request_scratch(reduction.scratch_bytes());
  return [reduction](const Operands& io) { reduction.run(io.in(0), io.out(), io.scratch()); };
}

template <BinaryOp kOp, bool kAverage = false>
constexpr OpDef reduction(std::string_view name) {
  return {.name = name,
          .shape_inputs = slots(1),
          .infer = infer_reduce,
          .alias = alias_reduction,
          .prepare = [](StepContext& context) { return prepare_reduction(context, kOp, kAverage); }};
}

void infer_arg_reduce(ShapeContext& context) {
  context.set_type(0, ElementType::Int64);
  require_numbers(context);
  const Ints axes = normalize_axes({{context.attributes.integer("axis")}}, context.rank(0));
  context.set_dims(0, reduced_dims(context.dims(0), axes, context.attributes));
}

Step prepare_arg_reduce(StepContext& context) {
  const Tensor& x = context.input(0);
  const size_t axis = normalize_axis(context.attributes.integer("axis"), x.rank());
  require(x.dim(axis) > 0, "axis {} is empty, so it has no extreme element", axis);
  const kernels::ArgReduction search{.type = x.type(),
                                     .shape = around_axis(x.shape(), axis),
                                     .smallest = context.node.is("ArgMin"),
                                     .last = context.attributes.flag("select_last_index")};
  return [search](const Operands& io) { search.run(io.in(0), io.out<int64_t>()); };
}

void infer_scan(ShapeContext& context) {
  require_numbers(context);
  context.require_index_type(1);
  infer_like_input(context);
}

// Running totals of floats are kept in float64, so that their errors don't build up.
struct RunningTotals {
  // Both hold one [length, inner] slice in the wide type.
  void scan_slice(const std::byte* terms, std::byte* totals) const {
    const ptrdiff_t step = static_cast<ptrdiff_t>(shape.inner) * (reverse ? -1 : 1);
    const ptrdiff_t next = step * kernels::kWideSize;
    const int64_t identity = op == BinaryOp::Mul ? 1 : 0;
    for (size_t column = 0; column < shape.inner; ++column) {
      const size_t first = ((reverse ? shape.length - 1 : 0) * shape.inner + column) * kernels::kWideSize;
      std::byte* total = totals + first;
      kernels::convert(exclusive ? ElementType::Int64 : wide,
                       exclusive ? static_cast<const void*>(&identity) : terms + first, wide, total, 1);
      const std::byte* term = terms + first + (exclusive ? 0 : next);
      kernels::apply_wide(op, wide, {total, term, total + next, step, step, step}, shape.length - 1);
    }
  }

  BinaryOp op;
  ElementType wide;
  AroundAxis shape;
  bool exclusive;
  bool reverse;
};

Step prepare_scan(StepContext& context) {
  const Tensor& x = context.input(0);
  const Ints axis = context.input(1).to_ints();
  require(axis.size() == 1, "the axis must be one number, not {}", axis);
  const RunningTotals scan{.op = context.node.is("CumProd") ? BinaryOp::Mul : BinaryOp::Add,
                           .wide = kernels::wide_type(x.type()),
                           .shape = around_axis(x.shape(), normalize_axis(axis[0], x.rank())),
                           .exclusive = context.attributes.flag("exclusive"),
                           .reverse = context.attributes.flag("reverse")};
  const size_t count = scan.shape.length * scan.shape.inner;
  context.request_scratch(checked_size(2, count, kernels::kWideSize));
  return [scan, count, type = x.type()](const Operands& io) {
    std::byte* totals = io.scratch() + count * kernels::kWideSize;
    for (size_t outer = 0; outer < scan.shape.outer; ++outer) {
      const size_t offset = outer * count * element_size(type);
      kernels::convert(type, io.in(0) + offset, scan.wide, io.scratch(), count);
      scan.scan_slice(io.scratch(), totals);
      kernels::convert(scan.wide, totals, type, io.out() + offset, count);
    }
  };
}

constexpr OpDef kOps[] = {
    reduction<BinaryOp::Add>("ReduceSum"),
    reduction<BinaryOp::Add, true>("ReduceMean"),
    reduction<BinaryOp::Mul>("ReduceProd"),
    reduction<BinaryOp::Max>("ReduceMax"),
    reduction<BinaryOp::Min>("ReduceMin"),
    {.name = "ArgMax", .infer = infer_arg_reduce, .prepare = prepare_arg_reduce},
    {.name = "ArgMin", .infer = infer_arg_reduce, .prepare = prepare_arg_reduce},
    {.name = "CumSum",
     .shape_inputs = slots(1),
     .in_place_inputs = slots(0),
     .infer = infer_scan,
     .prepare = prepare_scan},
    {.name = "CumProd",
     .shape_inputs = slots(1),
     .in_place_inputs = slots(0),
     .infer = infer_scan,
     .prepare = prepare_scan},
};

}  // namespace

std::span<const OpDef> reduction_ops() { return kOps; }

}  // namespace tenrec
