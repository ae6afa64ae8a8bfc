#include "kernels/attention/rotary.h"
#include "cpu/operators.h"
#include "ops/rotary.h"

namespace tenrec {
namespace {

using enum Rotary::Input;

constexpr size_t kRank = Rotary::kRank;

Step prepare_rotary(StepContext& context) {
  const Tensor& y = context.output();
  const Ints& table = context.input(kCosines).shape();
  const auto& [interleaved, width, by_element] = context.node.as<Rotary>();
  const size_t pairs = checked_size(table.back()) / (by_element ? 2 : 1);
  kernels::Rotary shape{
      .row_size = y.dim(3), .pairs = pairs, .interleaved = interleaved, .second_entries = by_element ? pairs : 0};
  const Ints x_strides = broadcast_strides(context.input(kInput).shape(), kRank);
  const Ints strides = broadcast_strides(table, kRank);
  for (size_t axis = 0; axis < kernels::Rotary::kAxes; ++axis) {
    shape.rows[axis] = y.dim(axis);
    shape.x_strides[axis] = checked_size(x_strides[axis]);
    shape.table_strides[axis] = checked_size(strides[axis]);
  }
  return [shape](const Operands& io) {
    kernels::rotate(shape, io.in<float>(kInput), io.in<float>(kCosines), io.in<float>(kSines), io.out<float>());
  };
}

constexpr CpuOp kOps[] = {{.name = "Rotary", .prepare = prepare_rotary}};

}  // namespace

std::span<const CpuOp> cpu_rotary_ops() { return kOps; }

}  // namespace tenrec
