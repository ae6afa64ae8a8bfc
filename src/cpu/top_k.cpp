#include "kernels/reduce/top_k.h"
#include "cpu/operators.h"
#include "ops/top_k.h"

namespace tenrec {
namespace {

using enum TopK::Input;
using enum TopK::Output;

Step prepare_top_k(StepContext& context) {
  const Tensor& x = context.input(kInput);
  const size_t axis = normalize_axis(context.node.as<TopK>().axis, x.rank());
  const auto [outer, length, inner] = around_axis(x.shape(), axis);
  const kernels::TopK selection{.type = storage_type(x.type()),
                                .outer = outer,
                                .length = length,
                                .inner = inner,
                                .k = context.output().dim(axis),
                                .largest = context.node.as<TopK>().largest};
  context.request_scratch(kernels::top_k_scratch_bytes(selection));
  return [selection](const Operands& io) {
    kernels::top_k(selection, io.in(kInput), io.out(kValues), io.out<int64_t>(kIndices), io.scratch());
  };
}

constexpr CpuOp kOps[] = {{.name = "TopK", .prepare = prepare_top_k}};

}  // namespace

std::span<const CpuOp> cpu_top_k_ops() { return kOps; }

}  // namespace tenrec
