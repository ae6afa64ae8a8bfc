#include "ops/matmul.h"

#include "ops/registry.h"

namespace tenrec {
namespace {

using enum Product::Input;

void infer_matmul(ShapeContext& context) {
  context.require_same_type(kInput, kWeights);
  if (context.has(kBias) || context.node.as<MatMul>().scale != 1) context.require_float32(kInput);
  finish_with_epilogue(context, matrix_product_dims(context));
}

constexpr OpDef kOps[] = {{.name = "MatMul", .parameters = &kParameterType<MatMul>, .infer = infer_matmul}};

}  // namespace

std::span<const OpDef> matmul_ops() { return kOps; }

Dims MatMul::as_matrices(Dims dims, Side side) const {
  require(!dims.empty(), "a scalar can't be an operand of a matrix product");
  if (dims.size() == 1) {
    dims.insert(side == Side::Left ? 0 : 1, 1);
  } else if (is_transposed(side)) {
    std::swap(dims.back(), dims[dims.size() - 2]);
  }
  return dims;
}

bool is_plain_matmul(const Node& node) {
  const auto& [transpose_a, transpose_b, scale, epilogue] = node.as<MatMul>();
  return node.input(kBias) == nullptr && node.input(kResidual) == nullptr && !transpose_a && !transpose_b &&
         scale == 1 && !epilogue.has_activation();
}

Dims matrix_product_dims(const ShapeContext& context) {
  const auto& matmul = context.node.as<MatMul>();
  const Dims a = matmul.as_matrices(context.dims(kInput), MatMul::Side::Left);
  const Dims b = matmul.as_matrices(context.dims(kWeights), MatMul::Side::Right);
  if (conflicts(a.back(), b[b.size() - 2]))
    fail(ErrorCode::InvalidModel, "matrices of shapes {} and {} can't be multiplied", context.node.origin.as_in_file(a),
         b);
  require(!context.has(kBias) || context.rank(kWeights) > 1, "a product with a vector can't have a bias");
  Dims dims = broadcast(batch_of(a), batch_of(b));
  if (context.rank(kInput) > 1) dims.push_back(a[a.size() - 2]);
  if (context.rank(kWeights) > 1) dims.push_back(b.back());
  return dims;
}

}  // namespace tenrec
