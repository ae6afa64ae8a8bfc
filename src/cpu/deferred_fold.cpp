#include "cpu/deferred_fold.h"

#include "cpu/run_now.h"

namespace tenrec {

DeferredFold::DeferredFold(const Node& original) {
  Values inputs;
  // Only a last input can be absent.
  for (const Value* input : original.inputs()) {
    if (input != nullptr) inputs.push_back(&graph_.add_constant(input->initializer));
  }
  Node& copy = graph_.add_node(original.op, inputs, {&graph_.add_value()});
  copy.definition = original.definition;
  copy.attributes = original.attributes;
  copy.parameters = original.parameters;
  copy.output()->type = original.output()->type;
}

const DeferredFold* DeferredFold::of(const Tensor& tensor) {
  return tensor.storage() == Storage::Recipe ? static_cast<const DeferredFold*>(&tensor.recipe()) : nullptr;
}

Tensor DeferredFold::compute() const {
  // Loaded after the result is made, the inputs lie at the end of the heap and leave no hole.
  Tensor result = Tensor::uninitialized(node().output()->element(), *to_numbers(node().output()->dims()));
  std::vector<Tensor> inputs(node().input_count());
  SmallVector<const Tensor*> pointers;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    inputs[slot] = node().input(slot)->initializer.loaded();
    pointers.push_back(&inputs[slot]);
  }
  run_now(node(), nullptr, pointers, {&result, 1});
  return result;
}

}  // namespace tenrec
