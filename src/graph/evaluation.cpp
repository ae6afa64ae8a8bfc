#include "graph/evaluation.h"

#include <algorithm>
#include <cassert>

#include "graph/backend.h"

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
    facts[slot] = {.type = &types[slot], .data = input->is_in_heap() ? input : nullptr};
  }
  const std::span<ValueType> output_types = std::span(types).subspan(inputs.size());
  static const Dim kPlaceholder = Dim::unknown();
  [[maybe_unused]] const size_t unknown_before = count_unknown_dims();
  ShapeContext context(node, facts, output_types, kPlaceholder);
  node.definition->infer(context);
  assert(count_unknown_dims() == unknown_before);

  std::vector<Tensor> outputs(output_types.size());
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    const ValueType& type = output_types[slot];
    const std::optional<Ints> shape = type.dims ? to_numbers(*type.dims) : std::nullopt;
    if (!shape) fail(ErrorCode::Unsupported, "the shape of output {} can't be worked out", slot);
    const auto* memory = memory_of(*node.output(slot));
    try {
      outputs[slot] = Tensor::outline(type.element, *shape, memory);
    } catch (const Error&) {
      // It is too large in any order, and this says so of the shape that the file has.
      Tensor::outline(type.element, to_numbers(node.origin.as_in_file(*type.dims)).value_or(*shape), memory);
      throw;
    }
  }
  return outputs;
}

bool all_empty(std::span<const Tensor> tensors) {
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor& tensor) { return tensor.count() == 0; });
}

Aliases find_aliases(const ConcreteNode& concrete) {
  const OpDef& definition = *concrete.node.definition;
  Aliases aliases;
  if (definition.has(OpDef::kView)) aliases.views.push_back({});
  for (size_t slot = 0; slot < concrete.input_count() && slot < 32; ++slot) {
    if ((definition.in_place_inputs >> slot & 1) != 0 && concrete.has(slot) &&
        concrete.input(slot).count() == concrete.output().count() &&
        concrete.input(slot).bytes() == concrete.output().bytes())
      aliases.overwritable.push_back(slot);
  }
  if (definition.alias != nullptr) definition.alias(concrete, aliases);
  return aliases;
}

}  // namespace tenrec
