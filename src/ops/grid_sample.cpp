#include "ops/grid_sample.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum GridSample::Input;

void infer_grid_sample(ShapeContext& context) {
  context.require_float(kImage);
  context.require_float(kGrid);
  require(storage_type(context.type(kImage)) == storage_type(context.type(kGrid)),
          "the input and the grid must be of one type");
  const Dims& x = context.dims(kImage);
  Dims dims = context.dims(kGrid);
  require(x.size() >= 3 && dims.size() >= 2 && !conflicts(dims.back(), static_cast<int64_t>(x.size()) - 2),
          "a grid of {} doesn't suit an input of rank {}", dims, x.size());
  dims[0] = unify(x[0], dims[0], "the batch sizes of the input and the grid");
  dims.back() = x.back();
  context.set_dims(0, dims);
}

constexpr OpDef kOps[] = {
    {.name = "GridSample", .parameters = &kParameterType<GridSample>, .infer = infer_grid_sample}};

}  // namespace

std::span<const OpDef> grid_sample_ops() { return kOps; }

}  // namespace tenrec
