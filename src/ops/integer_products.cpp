#include "ops/integer_products.h"

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/quantization.h"
#include "ops/registry.h"

namespace tenrec {
namespace {

using enum ElementType;
using enum IntegerProduct::Input;

void require_types(const ShapeContext& context, const Epilogue& epilogue) {
  const ElementType to = epilogue.to;
  for (size_t input = 0; input < context.input_count(); ++input) {
    if (!context.has(input) || context.type(input) == Undefined) continue;
    const ElementType type = context.type(input);
    if (input < kBias) {
      require(is_byte(type), "it takes 8-bit operands, not {}", type);
    } else if (input == kBias ? type != Int32 : input == kResidual && !is_byte(type)) {
      context.require_float32(input);
    }
    require(to != Int32 || input < kBias || input == kZeroPoint || input == kWeightZeroPoint ||
                (input == kBias && type == Int32),
            "int32 sums take no input {}", input);
  }
  require(is_byte(to) || is_stored_as_float32(to) || (to == Int32 && !epilogue.has_activation()), "it can't give {}",
          to);
  for (const size_t scale : {kScale, kWeightScale, kOutputScale, kResidualScale}) {
    context.require_float32(scale);
  }
  context.require_same_type(kInput, kZeroPoint);
  context.require_same_type(kWeights, kWeightZeroPoint);
  context.require_same_type(kResidual, kResidualZeroPoint);
  if (context.has(kOutputZeroPoint)) {
    require(context.type(kOutputZeroPoint) == to, "the zero point is {}, not {}", context.type(kOutputZeroPoint), to);
  }
}

// A parameter is one number, or has the last few of the dimensions `most`. A vector may leave out a last one of 1.
void require_parameters(const ShapeContext& context, size_t zero_point, size_t scale, const Dims& most) {
  for (const size_t input : {zero_point, scale}) {
    if (!context.has(input) || !context.has_rank(input) || !product(context.dims(input)).is_number()) continue;
    Dims dims = context.dims(input);
    if (dims.size() == 1 && most.size() > 1 && most.back() == 1) dims.push_back(1);
    while (!dims.empty() && dims[0] == 1) dims.erase(0);
    bool fits = dims.size() <= most.size();
    for (size_t axis = 0; fits && axis < dims.size(); ++axis) {
      fits = !conflicts(dims[axis], most[most.size() - dims.size() + axis]);
    }
    require(fits, "a {} has shape {}, but must be one number or have shape {}", input == scale ? "scale" : "zero point",
            context.dims(input), most);
  }
}

void infer_integer_product(ShapeContext& context) {
  const Epilogue& epilogue = *find_epilogue(context.node);
  context.set_type(0, epilogue.to);
  require_types(context, epilogue);
  const auto* matmul = context.node.parameters.find<MatMul>();
  const bool convolves = matmul == nullptr;
  require(convolves || !matmul->transpose_a, "its left operand can't be transposed");
  const Dims dims = convolves ? convolved_dims(context) : matrix_product_dims(context);
  context.set_dims(0, dims);
  require_epilogue_dims(context, dims);

  Dims by_row;
  Dims by_column;
  if (convolves) {
    by_column = {dims.back()};
  } else {
    by_row = matmul->as_matrices(context.dims(kInput), MatMul::Side::Left);
    by_column = matmul->as_matrices(context.dims(kWeights), MatMul::Side::Right);
    by_row.back() = by_column[by_column.size() - 2] = 1;
  }
  require_parameters(context, kZeroPoint, kScale, by_row);
  require_parameters(context, kWeightZeroPoint, kWeightScale, by_column);
  require_parameters(context, kOutputZeroPoint, kOutputScale, {});
  require_parameters(context, kResidualZeroPoint, kResidualScale, {});
}

constexpr OpDef kOps[] = {
    {.name = "IntegerConv", .parameters = &kParameterType<Conv>, .infer = infer_integer_product},
    {.name = "IntegerMatMul", .parameters = &kParameterType<MatMul>, .infer = infer_integer_product},
};

}  // namespace

std::span<const OpDef> integer_product_ops() { return kOps; }

}  // namespace tenrec
