#include "runtime/program.h"

#include "runtime/segmentation.h"

namespace tenrec {

// A segment, which is planned unless its one instruction sizes its own outputs.
struct Program::Stage {
  Segment segment;
  bool is_dynamic = false;
  std::vector<std::unique_ptr<Program>> subprograms{};
  std::vector<Tensor> results{};
  SmallVector<size_t> last_uses{};  // The registers to clear afterwards.
};

Program::Program(Graph& graph, Packer& packer)
    : inputs_(graph.inputs()), outputs_(graph.outputs()), registers_(graph.value_id_limit()) {
  for (SegmentCode& code : cut_into_segments(graph, packer.pack_nodes(graph))) {
    const Node& first = *code.instructions[0].node;
    stages_.push_back({.segment = Segment(std::move(code)), .is_dynamic = first.definition->evaluate != nullptr});
    if (stages_.back().is_dynamic) stages_.back().results.resize(first.outputs().size());
    for (const Subgraph& subgraph : first.subgraphs)
      stages_.back().subprograms.push_back(std::make_unique<Program>(*subgraph.graph, packer));
  }
  std::vector<bool> read_later(registers_.size());
  for (const Value* output : outputs_) read_later[output->id()] = true;
  for (size_t index = stages_.size(); index-- > 0;) {
    for (const SegmentCode::Input& input : stages_[index].segment.code().inputs) {
      if (!read_later[input.value->id()]) stages_[index].last_uses.push_back(input.value->id());
      read_later[input.value->id()] = true;
    }
  }
}

Program::~Program() = default;

const Tensor& Program::tensor_of(const Value& value) const {
  return value.is_constant() ? value.initializer : registers_[value.id()];
}

void Program::run(std::span<const Tensor* const> inputs, std::span<Tensor> outputs, Workspace& workspace) {
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (!inputs_[index]->uses().empty()) registers_[inputs_[index]->id()] = *inputs[index];
  }
  for (Stage& stage : stages_) {
    if (stage.is_dynamic) {
      evaluate(stage, workspace);
    } else {
      stage.segment.run(registers_, workspace);
    }
    for (const size_t id : stage.last_uses) registers_[id].clear();
  }
  for (size_t index = 0; index < outputs_.size(); ++index) outputs[index] = tensor_of(*outputs_[index]);
  for (const Value* output : outputs_) registers_[output->id()].clear();
}

void Program::evaluate(Stage& stage, Workspace& workspace) {
  const Instruction& instruction = stage.segment.code().instructions[0];
  const Node& node = *instruction.node;
  SmallVector<const Tensor*, 16> inputs(node.input_count());
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    if (node.input(slot) != nullptr) inputs[slot] = &tensor_of(*node.input(slot));
  }
  const auto run_subgraph = [&](size_t index, std::span<const Tensor* const> arguments, std::span<Tensor> results) {
    stage.subprograms[index]->run(arguments, results, workspace);
  };
  DynamicContext context(node, instruction.packed.get(), inputs, stage.results, run_subgraph);
  try {
    // The steps of a subgraph are timed one by one.
    if (workspace.profiler == nullptr || !node.subgraphs.empty()) {
      node.definition->evaluate(context);
    } else {
      workspace.profiler->time(node, [&] { node.definition->evaluate(context); });
      workspace.profiler->entries.back().shapes = describe_shapes(inputs, stage.results);
    }
  } catch (Error& error) {
    node.origin.blame(error);
    throw;
  }
  for (size_t slot = 0; slot < stage.results.size(); ++slot) {
    Tensor& result = stage.results[slot];
    // Storage that the node made itself stays, to be renewed. Holding on to another's would stop that being reused.
    const bool borrowed = result.is_shared() || result.container() != Container::Tensor;
    if (!node.output(slot)->uses().empty()) registers_[node.output(slot)->id()] = result;
    if (borrowed) result.clear();
  }
}

}  // namespace tenrec
