#pragma once

#include "graph/shape_context.h"
#include "ops/elementwise.h"

// What convolutions and matrix products share, whether their weights are floats, bytes or codes of a few bits.
namespace tenrec {

// The first slots of every product. The bias has a number for each position of the output's last axis, and the residual
// is shaped like the output. Both are optional.
struct Product {
  enum Input : uint8_t { kInput, kWeights, kBias, kResidual };
};

// A product ends with activation(sum + bias + residual).
struct Epilogue {
  bool has_activation() const { return activation.op != kernels::UnaryOp::Identity; }

  kernels::Unary activation;
  // What an integer product gives. The others give the type of their operands.
  ElementType to = ElementType::Undefined;
};
TENREC_FIELDS(Epilogue, activation, to)

// Null unless the node is a product.
const Epilogue* find_epilogue(const Node& node);
// The parameters of a product, with another epilogue.
OpParameters with_epilogue(const Node& product, const Epilogue& epilogue);

// Sets the output's dimensions, and checks the epilogue against them.
void finish_with_epilogue(ShapeContext& context, const Dims& output);
void require_epilogue_dims(ShapeContext& context, const Dims& output);

}  // namespace tenrec
