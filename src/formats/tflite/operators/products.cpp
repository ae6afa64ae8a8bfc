#include "formats/tflite/operation.h"
#include "formats/tflite/operators/formulas.h"
#include "tensor/shape.h"

namespace tenrec::tflite {
namespace {

// The weights are [outputs, inputs].
void translate_fully_connected(Operation& op) {
  enum { kActivation, kWeightsFormat, kKeepsAxes };
  if (op.option<int8_t>(kWeightsFormat) != 0) fail(ErrorCode::Unsupported, "shuffled weights are not supported");
  const Term weights = op.weights(1);
  if (op.option<bool>(kKeepsAxes) && op.rank(0) != 2)
    return op.finish(with_bias(op.emit("MatMul", {op.input(0), op.transpose(weights, {1, 0})}), op.bias(2)),
                     kActivation);
  Term x = op.input(0);
  const int64_t depth = op.dim(1, 1);
  if (op.rank(0) != 2 || op.dim(0, 1) != depth)
    x = depth > 0 ? op.reshape(x, {-1, depth}) : op.reshape(x, op.concat({op.ints({-1}), op.size_of(weights, 1)}));
  op.finish(dense(x, weights, op.bias(2)), kActivation);
}

// Older files leave out a shape that has any dynamic size.
Term swap_last_axes(Operation& op, Value* matrices, size_t slot) {
  Ints order = axis_range(0, op.rank(slot));
  if (order.empty()) return op.emit("Einsum", {matrices}, {{"equation", "...ij->...ji"}});
  require(order.size() >= 2, "input {} has shape {}, but must be matrices", slot, op.info(slot).dims);
  std::swap(order.back(), order[order.size() - 2]);
  return op.transpose(matrices, order);
}

void translate_batch_matmul(Operation& op) {
  Values operands{op.input(0), op.weights(1)};
  for (size_t slot = 0; slot < 2; ++slot) {
    if (op.option<bool>(static_cast<int>(slot))) operands[slot] = swap_last_axes(op, operands[slot], slot);
  }
  // Bytes may be multiplied for their plain sums.
  if (!op.output_info().coding && op.output_info().type == ElementType::Int32) {
    for (Value*& operand : operands) operand = op.cast(operand, ElementType::Int32);
  }
  op.set_output(0, op.emit("MatMul", operands));
}

constexpr Translator kTranslators[] = {
    {9, "FULLY_CONNECTED", translate_fully_connected},
    {126, "BATCH_MATMUL", translate_batch_matmul},
};

}  // namespace

std::span<const Translator> product_translators() { return kTranslators; }

}  // namespace tenrec::tflite
