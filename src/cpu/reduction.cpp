#include "ops/reduction.h"
#include "cpu/operators.h"
#include "kernels/reduce/arg_reduce.h"
#include "kernels/reduce/reduce.h"

namespace tenrec {
namespace {

using kernels::BinaryOp;

Step prepare_reduction(StepContext& context, BinaryOp op, bool average) {
  const Tensor& x = context.input(Reduce::kInput);
  const auto& reduce = context.node.as<Reduce>();
  const Ints given = context.has(Reduce::kAxes) ? context.input(Reduce::kAxes).to_ints() : reduce.axes;
  const kernels::Reduction reduction(op, average, x.type(), x.shape(), reduce.reduced_axes(given, x.rank()));
  context.request_scratch(reduction.scratch_bytes());
  return [reduction](const Operands& io) { reduction.run(io.in(Reduce::kInput), io.out(), io.scratch()); };
}

template <BinaryOp kOp, bool kAverage = false>
constexpr CpuOp reduction(std::string_view name) {
  return {.name = name, .prepare = [](StepContext& context) { return prepare_reduction(context, kOp, kAverage); }};
}

Step prepare_arg_reduce(StepContext& context) {
  const Tensor& x = context.input(ArgReduce::kInput);
  const auto& reduce = context.node.as<ArgReduce>();
  const size_t axis = normalize_axis(reduce.axis, x.rank());
  require(x.dim(axis) > 0, "axis {} is empty, so it has no extreme element", axis);
  const kernels::ArgReduction search{.type = x.type(),
                                     .shape = around_axis(x.shape(), axis),
                                     .smallest = context.node.is("ArgMin"),
                                     .last = reduce.takes_last};
  return [search](const Operands& io) { search.run(io.in(ArgReduce::kInput), io.out<int64_t>()); };
}

constexpr CpuOp kOps[] = {
    reduction<BinaryOp::Add>("ReduceSum"),
    reduction<BinaryOp::Add, true>("ReduceMean"),
    reduction<BinaryOp::Mul>("ReduceProd"),
    reduction<BinaryOp::Max>("ReduceMax"),
    reduction<BinaryOp::Min>("ReduceMin"),
    {.name = "ArgMax", .prepare = prepare_arg_reduce},
    {.name = "ArgMin", .prepare = prepare_arg_reduce},
};

}  // namespace

std::span<const CpuOp> cpu_reduction_ops() { return kOps; }

}  // namespace tenrec
