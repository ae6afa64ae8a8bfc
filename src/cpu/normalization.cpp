#include "ops/normalization.h"
#include "cpu/operators.h"
#include "kernels/reduce/normalize.h"
#include "kernels/reduce/softmax.h"

namespace tenrec {
namespace {

Step prepare_softmax(StepContext& context) {
  const Tensor& x = context.input(Softmax::kInput);
  const AroundAxis shape = around_axis(x.shape(), normalize_axis(context.node.as<Softmax>().axis, x.rank()));
  return [shape, logarithm = context.node.is("LogSoftmax")](const Operands& io) {
    kernels::softmax(shape, logarithm, io.in<float>(Softmax::kInput), io.out<float>());
  };
}

Step prepare_row_norm(StepContext& context) {
  const Tensor& x = context.input(LayerNorm::kInput);
  const AroundAxis shape = around_axis(x.shape(), normalize_axis(context.node.as<LayerNorm>().axis, x.rank()));
  const kernels::RowNormalization normalization{.rows = shape.outer,
                                                .length = shape.length * shape.inner,
                                                .epsilon = context.node.as<LayerNorm>().epsilon,
                                                .centred = context.node.is("LayerNorm")};
  return [normalization](const Operands& io) {
    normalization.run(io.in<float>(LayerNorm::kInput), io.in<float>(LayerNorm::kScale), io.in<float>(LayerNorm::kBias),
                      io.out<float>());
  };
}

Step prepare_group_norm(StepContext& context) {
  const Ints& shape = context.input(GroupNorm::kInput).shape();
  const kernels::GroupNormalization normalization{
      .batch = static_cast<size_t>(shape[0]),
      .positions = checked_size(shape.slice(1, shape.size() - 1)),
      .channels = static_cast<size_t>(shape.back()),
      .groups = static_cast<size_t>(context.node.as<GroupNorm>().groups.value_or(shape.back())),
      .epsilon = context.node.as<GroupNorm>().epsilon};
  context.request_scratch(normalization.scratch_bytes());
  return [normalization](const Operands& io) {
    normalization.run(io.in<float>(GroupNorm::kInput), io.in<float>(GroupNorm::kScale), io.in<float>(GroupNorm::kBias),
                      io.out<float>(), io.scratch<float>());
  };
}

constexpr CpuOp kOps[] = {
    {.name = "Softmax", .prepare = prepare_softmax},      {.name = "LogSoftmax", .prepare = prepare_softmax},
    {.name = "LayerNorm", .prepare = prepare_row_norm},   {.name = "RmsNorm", .prepare = prepare_row_norm},
    {.name = "GroupNorm", .prepare = prepare_group_norm},
};

}  // namespace

std::span<const CpuOp> cpu_normalization_ops() { return kOps; }

}  // namespace tenrec
