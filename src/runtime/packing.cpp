#include "runtime/packing.h"

namespace tenrec {

std::vector<Instruction> pack_nodes(Graph& graph) {
  std::vector<Instruction> instructions;
  std::vector<size_t> consumed_uses(graph.value_id_limit());
  for (const Node& node : graph.nodes()) {
    PackContext context(node);
    try {
      if (node.definition->pack != nullptr) node.definition->pack(context);
    } catch (Error& error) {
      node.origin.blame(error);
      throw;
    }
    for (size_t slot = 0; slot < node.input_count(); ++slot) {
      Value* input = node.input(slot);
      if (input == nullptr || !input->is_constant()) continue;
      if (!context.was_consumed(slot)) {
        input->data();
      } else if (++consumed_uses[input->id()] == input->uses().size()) {
        input->initializer = Tensor::outline(input->element(), input->initializer.shape());
      }
    }
    instructions.push_back({.node = &node, .packed = std::move(context.result)});
  }
  for (Value* output : graph.outputs()) {
    if (output->is_constant()) output->data();
  }
  return instructions;
}

}  // namespace tenrec
