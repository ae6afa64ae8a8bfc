#include "cpu/run_now.h"

#include "cpu/backend.h"
#include "graph/evaluation.h"

namespace tenrec {

void run_now(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
  const ConcreteNode concrete(node, inputs, outputs);
  const bool is_empty = all_empty(outputs);
  const Aliases aliases = is_empty ? Aliases() : find_aliases(concrete);
  StepContext context(concrete, packed, aliases);
  const Step step = is_empty || aliases.views.size() == outputs.size() ? Step() : cpu_backend().prepare(context);
  for (const Aliases::View& view : aliases.views) {
    Tensor& output = outputs[view.output];
    output.share(*inputs[view.input], view.offset * output.element_bytes());
  }
  SmallVector<std::byte*> addresses;
  for (const Tensor* input : inputs) addresses.push_back(input == nullptr ? nullptr : input->address());
  for (size_t slot = 0; slot < outputs.size(); ++slot) {
    Tensor& output = outputs[slot];
    if (output.storage() == Storage::None)
      output = Tensor::uninitialized(output.type(), output.shape(), memory_of(*node.output(slot)));
    addresses.push_back(output.address());
  }
  if (!step) return;
  const Buffer scratch(context.needs.scratch_bytes);
  step({.addresses = addresses.data(), .input_count = inputs.size(), .scratch_address = scratch.data()});
}

}  // namespace tenrec
