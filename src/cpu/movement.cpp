#include "ops/movement.h"
#include "cpu/operators.h"
#include "kernels/elementwise/strided_copy.h"

namespace tenrec {
namespace {

Step prepare_read(StepContext& context) {
  const StridedRead read = strided_read_of(context);
  const size_t element_bytes = context.output().element_bytes();
  return
      [copy = kernels::StridedCopy(read.shape, read.strides, dense_strides(read.shape), element_bytes),
       offset = checked_size(read.start, element_bytes)](const Operands& io) { copy.run(io.in(0) + offset, io.out()); };
}

constexpr CpuOp kOps[] = {
    {.name = "Transpose", .prepare = prepare_read},
    {.name = "Slice", .prepare = prepare_read},
    {.name = "Expand", .prepare = prepare_read},
    {.name = "Tile", .prepare = prepare_read},
};

}  // namespace

std::span<const CpuOp> cpu_movement_ops() { return kOps; }

}  // namespace tenrec
