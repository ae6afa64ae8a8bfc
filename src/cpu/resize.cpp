#include "ops/resize.h"
#include "cpu/operators.h"
#include "cpu/separable_step.h"

namespace tenrec {
namespace {

Step prepare_resize(StepContext& context) {
  const auto& resize = context.node.as<Resize>();
  return separable_step(context,
                        resize.mode == Resize::Mode::Nearest ? kernels::Combine::Copy : kernels::Combine::WeightedSum,
                        resize_tables(context), resize.extrapolation_value);
}

constexpr CpuOp kOps[] = {{.name = "Resize", .prepare = prepare_resize}};

}  // namespace

std::span<const CpuOp> cpu_resize_ops() { return kOps; }

}  // namespace tenrec
