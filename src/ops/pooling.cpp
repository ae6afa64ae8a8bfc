#include "ops/pooling.h"

#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Pool::Input;

void infer_windows(ShapeContext& context, size_t first_spatial_axis) {
  const Window& window = context.node.as<Pool>().window;
  Dims dims = context.dims(kInput);
  require(dims.size() == window.rank() + 2, "kernel_shape is {}, which doesn't suit an input of rank {}", window.taps,
          dims.size());
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    dims[first_spatial_axis + axis] = window.output_size(axis, dims[first_spatial_axis + axis]);
  }
  context.set_dims(0, dims);
}

void infer_pool(ShapeContext& context) {
  if (!context.node.is("MaxPool") || !is_byte(context.type(kInput))) context.require_float(kInput);
  infer_windows(context, 1);
}

void infer_max_pool_indices(ShapeContext& context) {
  context.set_type(0, ElementType::Int64);
  infer_windows(context, 2);
}

// A window of one tap, which reads each element where it lies.
void alias_pool(const ConcreteNode& pool, Aliases& aliases) {
  const Window& window = pool.node.as<Pool>().window;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    if (window.taps[axis] != 1) return;
    const kernels::WindowAxis along = window.along(axis, pool.input(kInput).dim(axis + 1));
    if (along.output != along.input || along.pad_before != 0 || (along.stride != 1 && along.input != 1)) return;
  }
  aliases.views.push_back({});
}

constexpr OpDef kOps[] = {
    {.name = "MaxPool", .parameters = &kParameterType<Pool>, .infer = infer_pool, .alias = alias_pool},
    {.name = "AveragePool", .parameters = &kParameterType<Pool>, .infer = infer_pool, .alias = alias_pool},
    {.name = "MaxPoolIndices", .parameters = &kParameterType<Pool>, .infer = infer_max_pool_indices},
};

}  // namespace

std::span<const OpDef> pooling_ops() { return kOps; }

}  // namespace tenrec
