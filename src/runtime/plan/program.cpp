#include "runtime/plan/program.h"

#include <utility>

#include "runtime/plan/segmentation.h"

namespace tenrec {

// A segment, which is planned unless its one instruction sizes its own outputs.
struct Program::Stage {
  Segment segment;
  bool is_dynamic = false;
  std::vector<std::unique_ptr<Program>> subprograms{};
  std::vector<Tensor> results{};
  SmallVector<size_t> last_uses{};  // The registers to clear afterwards.
};

Program::Program(const Graph& graph)
    : inputs_(graph.inputs()), outputs_(graph.outputs()), registers_(graph.value_id_limit()) {
  for (SegmentCode& code : cut_into_segments(graph)) {
    const Node& first = *code.instructions[0].node;
    stages_.push_back({.segment = Segment(std::move(code)), .is_dynamic = first.definition->evaluate != nullptr});
    if (stages_.back().is_dynamic) stages_.back().results.resize(first.outputs().size());
    for (const Subgraph& subgraph : first.subgraphs)
      stages_.back().subprograms.push_back(std::make_unique<Program>(*subgraph.graph));
  }
  std::vector<bool> read_later(registers_.size());
  for (const Value* output : outputs_) read_later[output->id()] = true;
  for (size_t index = stages_.size(); index-- > 0;) {
    for (const SegmentCode::Input& input : stages_[index].segment.code.inputs) {
      if (!read_later[input.value->id()]) stages_[index].last_uses.push_back(input.value->id());
      read_later[input.value->id()] = true;
    }
  }
}

Program::~Program() = default;

void Program::list_instructions(SmallVector<Instruction*>& instructions) {
  for (Stage& stage : stages_) {
    for (Instruction& instruction : stage.segment.code.instructions) instructions.push_back(&instruction);
  }
  for (const Stage& stage : stages_) {
    for (const auto& subprogram : stage.subprograms) subprogram->list_instructions(instructions);
  }
}

const Tensor& Program::tensor_of(const Value& value) const {
  return value.is_constant() ? value.initializer : registers_[value.id()];
}

void Program::start(std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (!inputs_[index]->uses().empty()) registers_[inputs_[index]->id()] = *inputs[index];
  }
  results_ = outputs;
  next_stage_ = 0;
  is_stage_begun_ = false;
}

bool Program::resume(Workspace& workspace) {
  for (; next_stage_ < stages_.size(); ++next_stage_) {
    Stage& stage = stages_[next_stage_];
    if (stage.is_dynamic) {
      if (!resume_dynamic(stage, workspace)) return false;
    } else {
      if (!std::exchange(is_stage_begun_, true)) stage.segment.start(registers_, workspace);
      if (!stage.segment.resume(registers_, workspace)) return false;
    }
    is_stage_begun_ = false;
    for (const size_t id : stage.last_uses) registers_[id].clear();
  }
  for (size_t index = 0; index < outputs_.size(); ++index) results_[index] = tensor_of(*outputs_[index]);
  for (const Value* output : outputs_) registers_[output->id()].clear();
  return true;
}

void Program::abandon() {
  context_.reset();
  for (Tensor& tensor : registers_) tensor.clear();
  if (next_stage_ == stages_.size()) return;
  for (const auto& subprogram : stages_[next_stage_].subprograms) subprogram->abandon();
}

void Program::forget_runs() {
  for (Stage& stage : stages_) {
    stage.segment.forget_runs();
    for (Tensor& result : stage.results) result.clear();
    for (const auto& subprogram : stage.subprograms) subprogram->forget_runs();
  }
}

bool Program::resume_dynamic(Stage& stage, Workspace& workspace) {
  const Instruction& instruction = stage.segment.code.instructions[0];
  const Node& node = *instruction.node;
  // The steps of a subgraph are timed one by one.
  Profiler* const profiler = node.subgraphs.empty() ? workspace.profiler.get() : nullptr;
  try {
    if (!is_stage_begun_) {
      arguments_.resize(node.input_count());
      size_t bytes = 0;
      for (size_t slot = 0; slot < arguments_.size(); ++slot) {
        arguments_[slot] = node.input(slot) == nullptr ? nullptr : &tensor_of(*node.input(slot));
        bytes += arguments_[slot] == nullptr ? 0 : arguments_[slot]->bytes();
      }
      if (workspace.pacer.must_stop_before(node.subgraphs.empty() ? bytes : 0)) return false;
      is_stage_begun_ = true;
      is_call_begun_ = false;
      if (profiler != nullptr) profiler->begin_step();
      node.definition->evaluate(context_.emplace(node, instruction.packed.get(), arguments_, stage.results));
    }
    if (!make_calls(stage, workspace)) return false;
  } catch (Error& error) {
    node.origin.blame(error);
    throw;
  }
  context_.reset();
  if (profiler != nullptr) profiler->end_step(node, arguments_, stage.results);
  for (size_t slot = 0; slot < stage.results.size(); ++slot) {
    Tensor& result = stage.results[slot];
    // Storage that the node made itself stays, to be renewed. Holding on to another's would stop that being reused.
    const bool borrowed = result.is_shared() || result.container() != Container::Tensor;
    if (!node.output(slot)->uses().empty()) registers_[node.output(slot)->id()] = result;
    if (borrowed) result.clear();
  }
  return true;
}

bool Program::make_calls(Stage& stage, Workspace& workspace) {
  while (context_->call) {
    const DynamicContext::Call& call = *context_->call;
    if (stage.subprograms.empty()) {
      workspace.host_call = std::exchange(is_call_begun_, true) ? nullptr : &call;
      if (workspace.host_call != nullptr) return false;
    } else {
      Program& callee = *stage.subprograms[call.callee];
      // A body may have no steps of its own to stop at.
      if (!is_call_begun_ && workspace.pacer.must_stop_before(0)) return false;
      if (!std::exchange(is_call_begun_, true)) callee.start(call.inputs, call.outputs);
      if (!callee.resume(workspace)) return false;
    }
    is_call_begun_ = false;
    context_->call.reset();
    if (context_->after_call) context_->after_call();
  }
  return true;
}

}  // namespace tenrec
