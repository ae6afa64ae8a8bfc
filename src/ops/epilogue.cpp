#include "ops/epilogue.h"

#include "ops/activation.h"

namespace tenrec {
namespace {

void require_dims(ShapeContext& context, size_t input, const char* name, const Dims& expected) {
  if (!context.has(input) || !context.has_rank(input)) return;
  const Dims& dims = context.dims(input);
  require(!conflicts(dims, expected), "the {} has shape {}, but must have shape {}", name, dims, expected);
}

}  // namespace

void finish_with_epilogue(ShapeContext& context, const Dims& output) {
  context.set_dims(0, output);
  if (context.has(kResidualInput) || activation_of(context.node).op != kernels::UnaryOp::Identity) {
    context.require_float32(0);
  }
  context.require_same_type(0, kBiasInput);
  context.require_same_type(0, kResidualInput);
  require_epilogue_dims(context, output);
}

void require_epilogue_dims(ShapeContext& context, const Dims& output) {
  require_dims(context, kBiasInput, "bias", {output.empty() ? 1 : output.back()});
  require_dims(context, kResidualInput, "residual", output);
}

kernels::Epilogue epilogue_of(const Operands& io, const kernels::Unary& activation, size_t columns) {
  return {.bias = io.in<float>(kBiasInput),
          .residual = io.in<float>(kResidualInput),
          .residual_stride = columns,
          .activation = activation};
}

}  // namespace tenrec
