#include "ops/epilogue.h"
#include "ops/matrices.h"
#include "ops/registry.h"

// MatMul(a, b, bias?, residual?), by numpy's rules. `transpose_a` and `transpose_b` swap an operand's last two axes,
// and `scale` multiplies the product. Only float32 has a scale or an epilogue.
namespace tenrec {
namespace {

void infer_matmul(ShapeContext& context) {
  context.require_same_type(0, 1);
  if (context.has(kBiasInput) || context.attributes.real("scale", 1) != 1) context.require_float32(0);
  finish_with_epilogue(context, matrix_product_dims(context));
}

constexpr OpDef kOps[] = {{.name = "MatMul", .infer = infer_matmul}};

}  // namespace

std::span<const OpDef> matmul_ops() { return kOps; }

}  // namespace tenrec
