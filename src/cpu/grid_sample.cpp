#include "kernels/sampling/grid_sample.h"
#include "cpu/operators.h"
#include "ops/grid_sample.h"

namespace tenrec {
namespace {

using enum GridSample::Input;

Step prepare_grid_sample(StepContext& context) {
  const Tensor& x = context.input(kImage);
  require(x.count() != 0, "an empty image can't be sampled");
  const auto& [interpolation, padding, units] = context.node.as<GridSample>();
  kernels::GridSample sampling{.interpolation = interpolation, .padding = padding, .units = units};
  sampling.batch = x.dim(0);
  for (size_t axis = 1; axis + 1 < x.rank(); ++axis) sampling.extents.push_back(x.dim(axis));
  sampling.channels = x.dim(x.rank() - 1);
  sampling.points = context.output().count() / sampling.batch / sampling.channels;
  return [sampling, wide = x.type() == ElementType::Float64](const Operands& io) {
    if (wide) return kernels::grid_sample(sampling, io.in<double>(kImage), io.in<double>(kGrid), io.out<double>());
    kernels::grid_sample(sampling, io.in<float>(kImage), io.in<float>(kGrid), io.out<float>());
  };
}

constexpr CpuOp kOps[] = {{.name = "GridSample", .prepare = prepare_grid_sample}};

}  // namespace

std::span<const CpuOp> cpu_grid_sample_ops() { return kOps; }

}  // namespace tenrec
