#include "ops/product.h"

#include "ops/convolution.h"
#include "ops/low_bit_matmul.h"
#include "ops/matmul.h"

namespace tenrec {
namespace {

using enum Product::Input;

void require_dims(ShapeContext& context, size_t input, const char* name, const Dims& expected) {
  if (!context.has(input) || !context.has_rank(input)) return;
  const Dims& dims = context.dims(input);
  if (!conflicts(dims, expected)) return;
  const Origin& origin = context.node.origin;
  fail(ErrorCode::InvalidModel, "the {} has shape {}, but must have shape {}", name, origin.as_in_file(dims),
       origin.as_in_file(expected));
}

const Epilogue* epilogue_in(const OpParameters& parameters) {
  if (const auto* conv = parameters.find<Conv>()) return &conv->epilogue;
  if (const auto* matmul = parameters.find<MatMul>()) return &matmul->epilogue;
  if (const auto* low_bit = parameters.find<MatMulNBits>()) return &low_bit->epilogue;
  return nullptr;
}

}  // namespace

const Epilogue* find_epilogue(const Node& node) { return epilogue_in(node.parameters); }

OpParameters with_epilogue(const Node& product, const Epilogue& epilogue) {
  OpParameters copy = product.parameters;
  *const_cast<Epilogue*>(epilogue_in(copy)) = epilogue;
  return copy;
}

void finish_with_epilogue(ShapeContext& context, const Dims& output) {
  context.set_dims(0, output);
  if (context.has(kResidual) || find_epilogue(context.node)->has_activation()) {
    context.require_float32(kInput);
  }
  context.require_same_type(kInput, kBias);
  context.require_same_type(kInput, kResidual);
  require_epilogue_dims(context, output);
}

void require_epilogue_dims(ShapeContext& context, const Dims& output) {
  require_dims(context, kBias, "bias", {output.empty() ? 1 : output.back()});
  require_dims(context, kResidual, "residual", output);
}

}  // namespace tenrec
