#include "graph/evaluation.h"

#include <algorithm>

#include "base/buffer.h"
#include "graph/provisional_dims.h"

namespace tenrec {

void infer_symbolically(Node& node) {
  SmallVector<InputFacts> inputs;
  for (const Value* input : node.inputs()) {
    inputs.push_back(input == nullptr ? InputFacts()
                                      : InputFacts{.type = &input->type,
                                                   .data = input->is_constant() ? &input->initializer : nullptr,
                                                   .contents = input->contents ? &*input->contents : nullptr});
  }
  std::vector<ValueType> outputs(node.outputs().size());
  try {
    ShapeContext context(node, inputs, outputs);
    node.definition->infer(context);
  } catch (const NotYetKnown&) {  // NOLINT(bugprone-empty-catch): the outputs keep what the rule had found.
  }
  for (size_t slot = 0; slot < outputs.size(); ++slot) node.output(slot)->type = outputs[slot];
}

std::vector<Tensor> infer_concretely(const Node& node, std::span<const Tensor* const> inputs) {
  std::vector<ValueType> types(inputs.size() + node.outputs().size());
  SmallVector<InputFacts> facts(inputs.size());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    const Tensor* input = inputs[slot];
    if (input == nullptr) continue;
    types[slot] = type_of(*input);
    require(types[slot].dims.has_value(), "input {} must be a tensor, but is {}", slot, types[slot]);
    facts[slot] = {.type = &types[slot], .data = input->data() == nullptr ? nullptr : input};
  }
  const std::span<ValueType> output_types = std::span(types).subspan(inputs.size());
  const ProvisionalDims provisional;
  ShapeContext context(node, facts, output_types);
  node.definition->infer(context);

  std::vector<Tensor> outputs(output_types.size());
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    const ValueType& type = output_types[slot];
    const std::optional<Ints> shape = type.dims ? to_numbers(*type.dims) : std::nullopt;
    if (!shape) fail(ErrorCode::Unsupported, "the shape of output {} can't be worked out", slot);
    outputs[slot] = Tensor::outline(type.element, *shape);
  }
  return outputs;
}

bool all_empty(std::span<const Tensor> tensors) {
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor& tensor) { return tensor.count() == 0; });
}

void run_now(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
  StepContext context(node, packed, inputs, outputs);
  const Step step = all_empty(outputs) ? Step() : node.definition->prepare(context);
  for (const MemoryRequests::View& view : context.requests.views) {
    Tensor& output = outputs[view.output];
    output = inputs[view.input]->view(output.type(), output.shape(), view.offset);
  }
  SmallVector<std::byte*> addresses;
  for (const Tensor* input : inputs) addresses.push_back(input == nullptr ? nullptr : input->data());
  for (Tensor& output : outputs) {
    if (output.data() == nullptr) output = Tensor::uninitialized(output.type(), output.shape());
    addresses.push_back(output.data());
  }
  if (!step) return;
  const Buffer scratch(context.requests.scratch_bytes);
  step({.addresses = addresses.data(), .input_count = inputs.size(), .scratch_address = scratch.data()});
}

}  // namespace tenrec
