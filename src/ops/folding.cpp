#include "ops/folding.h"

#include <cstring>

#include "base/buffer.h"
#include "graph/evaluation.h"
#include "kernels/convert.h"
#include "ops/shape_arithmetic.h"

namespace tenrec {
namespace {

// A node that makes much more than it is given, as Expand does, is cheaper to run than to keep.
constexpr uint64_t kLargestGrowth = 1 << 20;
// Many small expansions add up too. Once the engine holds this much, only tiny ones are made.
constexpr uint64_t kTotalForGrowth = 256 << 20;
constexpr uint64_t kTinyGrowth = 1 << 10;

bool within_budget(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  uint64_t allowed = Buffer::total_bytes() < kTotalForGrowth ? kLargestGrowth : kTinyGrowth;
  uint64_t made = 0;
  for (const Tensor& input : inputs) allowed += input.bytes();
  for (const Tensor& output : outputs) made += output.bytes();
  return made <= allowed;
}

// A view of a few rows would keep a whole table in memory, and each reader of a file's table has a copy of its own.
void detach_if_small(Tensor& output, std::span<const Tensor> inputs) {
  if (!output.is_shared() || output.bytes() >= inputs[0].bytes()) return;
  const Tensor copy = Tensor::uninitialized(output.type(), output.shape());
  std::memcpy(copy.data(), output.data(), output.bytes());
  output = copy;
}

std::vector<Tensor> run_on_constants(const Node& node) {
  std::vector<Tensor> inputs(node.input_count());
  SmallVector<const Tensor*> pointers(node.input_count());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (node.input(slot) == nullptr) continue;
    inputs[slot] = node.input(slot)->initializer.loaded();
    pointers[slot] = &inputs[slot];
  }
  const OpDef& definition = *node.definition;
  std::vector<Tensor> outputs(node.outputs().size());
  if (definition.prepare != nullptr) {
    outputs = infer_concretely(node, pointers);
    if (!within_budget(inputs, outputs)) return {};
  }
  PackContext packing(node);
  if (definition.pack != nullptr) definition.pack(packing);
  if (definition.prepare != nullptr) {
    run_now(node, packing.result.get(), pointers, outputs);
    for (Tensor& output : outputs) detach_if_small(output, inputs);
    return outputs;
  }
  const auto no_subgraphs = [](size_t, std::span<const Tensor* const>, std::span<Tensor>) {};
  DynamicContext context(node, packing.result.get(), pointers, outputs, no_subgraphs);
  definition.evaluate(context);
  return within_budget(inputs, outputs) ? outputs : std::vector<Tensor>();
}

bool is_foldable(const Node& node) {
  if (node.definition->has(OpDef::kImpure) || !node.subgraphs.empty()) return false;
  for (const Value* input : node.inputs()) {
    if (input != nullptr && !input->is_constant()) return false;
  }
  for (const Value* output : node.outputs()) {
    if (output->type.container != Container::Tensor || output->type.optional) return false;
  }
  return true;
}

}  // namespace

std::vector<Tensor> fold(Node& node) {
  if (is_foldable(node)) return run_on_constants(node);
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
