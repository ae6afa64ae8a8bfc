#include "builder/folding.h"

#include <cstring>

#include "base/buffer.h"
#include "builder/deferred_folds.h"
#include "builder/folding_budget.h"
#include "builder/shape_arithmetic.h"
#include "cpu/backend.h"
#include "cpu/run_now.h"
#include "graph/evaluation.h"
#include "kernels/elementwise/convert.h"
#include "ops/quantization.h"
#include "tensor/shape.h"

namespace tenrec {
namespace {

// A node that makes much more than it is given, as Expand does, is cheaper to run than to keep.
constexpr uint64_t kLargestGrowth = 1 << 20;
// Many small expansions add up too. Once the engine holds this much, only tiny ones are made.
constexpr uint64_t kTotalForGrowth = 256 << 20;
constexpr uint64_t kTinyGrowth = 1 << 10;

// Larger quantised weights stay as they are. `may_expand` lifts this limit and those above.
constexpr size_t kMostDequantized = 4096;

bool grows_too_much(const Node& node, std::span<const Tensor> outputs) {
  uint64_t allowed = Buffer::total_bytes() < kTotalForGrowth ? kLargestGrowth : kTinyGrowth;
  uint64_t made = 0;
  for (const Value* input : node.inputs()) allowed += input == nullptr ? 0 : input->initializer.bytes();
  for (const Tensor& output : outputs) made += output.bytes();
  return made > allowed;
}

// A view of a few rows would keep a whole table in memory, and each reader of a file's table has a copy of its own.
void detach_if_small(Tensor& output, std::span<const Tensor> inputs) {
  if (!output.is_shared() || output.bytes() >= inputs[0].bytes()) return;
  const Tensor copy = Tensor::uninitialized(output.type(), output.shape());
  std::memcpy(copy.data(), output.data(), output.bytes());
  output = copy;
}

std::vector<Tensor> run_on_constants(const Node& node, const Folding& folding) {
  if (folding.budget != nullptr && !folding.budget->pay_for_reading(node)) return {};
  std::vector<Tensor> inputs(node.input_count());
  SmallVector<const Tensor*> pointers(node.input_count());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (node.input(slot) == nullptr) continue;
    inputs[slot] = node.input(slot)->initializer.loaded();
    pointers[slot] = &inputs[slot];
  }
  const OpDef& definition = *node.definition;
  std::vector<Tensor> outputs(node.outputs().size());
  if (definition.evaluate == nullptr) outputs = infer_concretely(node, pointers);
  if (!folding.may_expand && grows_too_much(node, outputs)) return {};
  if (folding.budget != nullptr && !folding.budget->pay_for_computing(node)) return {};
  SharedPackings unshared;
  PackContext packing(node, unshared);
  cpu_backend().pack(packing);
  while (packing.go_on && packing.go_on()) continue;
  if (definition.evaluate == nullptr) {
    run_now(node, packing.result.get(), pointers, outputs);
    for (Tensor& output : outputs) detach_if_small(output, inputs);
    return outputs;
  }
  DynamicContext context(node, packing.result.get(), pointers, outputs);
  definition.evaluate(context);
  return !folding.may_expand && grows_too_much(node, outputs) ? std::vector<Tensor>() : outputs;
}

bool is_foldable(const Node& node, const Folding& folding) {
  if (node.definition->has(OpDef::kImpure) || !node.subgraphs.empty()) return false;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && !input->is_constant()) return false;
  }
  if (node.is("Dequantize") && node.input(Quantize::kInput)->rank() > 1 &&
      node.input(Quantize::kInput)->initializer.count() > kMostDequantized && !folding.may_expand)
    return false;
  for (const Value* output : node.outputs()) {
    if (output->type.container != Container::Tensor || output->type.optional) return false;
  }
  return true;
}

// A product may yet want the integers back.
void keep_quantization(const Node& dequantize) {
  const Value& stored = *dequantize.input(Quantize::kInput);
  const Tensor& scale = dequantize.input(Quantize::kScale)->data();
  if (stored.rank() < 2 || !is_integer(stored.element()) || !is_float(scale.type())) return;
  Value* const zero_point = dequantize.input(Quantize::kZeroPoint);
  const auto& parameters = dequantize.as<Quantize>();
  dequantize.output()->quantization = std::make_shared<Quantization>(
      scale, zero_point == nullptr ? Tensor::zeros(stored.element(), scale.shape()) : zero_point->data(),
      scale.count() == 1 ? 0 : normalize_axis(parameters.axis, stored.rank()), parameters.block_size);
}

}  // namespace

std::vector<Tensor> fold(Node& node, const Folding& folding) {
  if (is_foldable(node, folding)) {
    if (node.is("Dequantize")) keep_quantization(node);
    const Tensor deferred = folding.deferred == nullptr ? Tensor() : folding.deferred->defer(node);
    if (!deferred.is_none()) return {deferred};
    return run_on_constants(node, folding);
  }
  if (node.outputs().size() != 1) return {};

  Value& output = *node.output();
  output.contents = symbolic_contents(node);
  const std::optional<Ints> numbers = output.contents ? to_numbers(*output.contents) : std::nullopt;
  const std::optional<Ints> shape = numbers ? to_numbers(output.dims()) : std::nullopt;
  if (!numbers || !shape) return {};
  output.contents.reset();
  const Tensor tensor = Tensor::uninitialized(output.element(), *shape);
  kernels::convert(ElementType::Int64, numbers->data(), tensor.type(), tensor.data(), tensor.count());
  return {tensor};
}

}  // namespace tenrec
