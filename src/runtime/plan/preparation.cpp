#include "runtime/plan/preparation.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/backend.h"
#include "cpu/run_now.h"
#include "graph/evaluation.h"

namespace tenrec {
namespace {

// Results up to this size that are the same on every run are computed once, and held by the plan.
constexpr size_t kLargestSettled = 16 << 10;

bool is_key_for(const Tensor& key, const Tensor& tensor, bool elements_matter) {
  return tensor.type() == key.type() && tensor.shape() == key.shape() && tensor.container() == key.container() &&
         (!elements_matter || identical(tensor, key));
}

Tensor key_for(const Tensor& input, bool elements_matter) {
  require(input.container() == Container::Tensor && !input.is_none(), "a {} stands where a tensor should",
          type_of(input));
  if (!elements_matter) return Tensor::outline(input.type(), input.shape(), input.memory());
  const Tensor copy = Tensor::uninitialized(input.type(), input.shape());
  std::memcpy(copy.data(), input.data(), input.bytes());
  return copy;
}

bool can_settle(const Instruction& instruction, std::span<const Tensor* const> inputs,
                std::span<const Tensor> outputs) {
  const OpDef& definition = *instruction.node->definition;
  if (all_empty(outputs) || instruction.feeds_shapes || definition.has(OpDef::kShapeOnly)) return true;
  const auto is_known = [](const Tensor* input) { return input == nullptr || input->is_in_heap(); };
  // Strings that are made after loading last for one run only.
  const auto is_small = [](const Tensor& output) {
    return output.bytes() <= kLargestSettled && output.type() != ElementType::String;
  };
  return instruction.node->backend == nullptr && !definition.has(OpDef::kImpure) &&
         std::all_of(inputs.begin(), inputs.end(), is_known) && std::all_of(outputs.begin(), outputs.end(), is_small);
}

std::shared_ptr<const Work> work_for(const Instruction& instruction, const ConcreteNode& concrete) {
  auto work = std::make_shared<Work>(find_aliases(concrete));
  // A constant that packing has consumed has no place for a view to lie in.
  SmallVector<Aliases::View, 1>& views = work->aliases.views;
  if (!views.empty() && concrete.node.input(views[0].input)->is_constant() &&
      concrete.input(views[0].input).storage() == Storage::None)
    views.clear();
  if (views.size() == concrete.output_count()) return work;
  StepContext context(concrete, instruction.packed.get(), work->aliases);
  work->step = backend_of(concrete.node).prepare(context);
  work->needs = context.needs;
  return work;
}

}  // namespace

Preparation::Preparation(const SegmentCode& code)
    : code(code), tensors(code.tensor_count), work(code.instructions.size()) {
  for (const Instruction& instruction : code.instructions) {
    for (size_t slot = 0; slot < instruction.node->input_count(); ++slot) {
      const Value* input = instruction.node->input(slot);
      if (input != nullptr && input->is_constant()) tensors[instruction.operands[slot]] = input->initializer;
    }
  }
}

bool Preparation::fits(std::span<const Tensor> registers) const {
  return std::all_of(code.inputs.begin(), code.inputs.end(), [&](const SegmentCode::Input& input) {
    return is_key_for(tensors[input.id], registers[input.value->id()], input.elements_matter);
  });
}

void Preparation::update(std::span<const Tensor> registers, Observer observer) {
  changed_.clear();
  changed_.resize(code.tensor_count);
  for (const SegmentCode::Input& input : code.inputs) {
    const Tensor& tensor = registers[input.value->id()];
    if (!is_new_ && is_key_for(tensors[input.id], tensor, input.elements_matter)) continue;
    tensors[input.id] = key_for(tensor, input.elements_matter);
    changed_[input.id] = true;
  }
  constexpr size_t kNone = SIZE_MAX;
  SmallVector<size_t> latest_twins(work.size(), kNone);  // By first twin.
  for (size_t number = 0; number < work.size(); ++number) {
    const Instruction& instruction = code.instructions[number];
    const auto has_changed = [&](TensorId id) { return changed_[id]; };
    if (!is_new_ && std::none_of(instruction.operands.begin(), instruction.operands.end(), has_changed)) continue;
    const std::shared_ptr<const Work> before = work[number];
    const size_t twin = std::exchange(latest_twins[instruction.first_twin], number);
    if (twin != kNone && has_same_inputs(instruction, code.instructions[twin])) {
      copy_from_twin(number, twin);
    } else {
      prepare(number);
    }
    observer(number, before.get());
  }
  is_new_ = false;
}

bool Preparation::has_same_inputs(const Instruction& a, const Instruction& b) const {
  if (a.packed != b.packed || a.feeds_shapes != b.feeds_shapes) return false;
  for (size_t slot = 0; slot < a.node->input_count(); ++slot) {
    if (a.operands[slot] == b.operands[slot]) continue;
    const Tensor& first = tensors[a.operands[slot]];
    const Tensor& second = tensors[b.operands[slot]];
    const bool is_known = first.is_in_heap();
    if (is_known != second.is_in_heap() || (is_known && first.bytes() > kLargestSettled) ||
        !is_key_for(first, second, is_known))
      return false;
  }
  return true;
}

void Preparation::take_output(TensorId id, const Tensor& output) {
  Tensor& tensor = tensors[id];
  if (tensor.storage() == output.storage() && is_key_for(tensor, output, output.is_in_heap())) return;
  tensor = output;
  changed_[id] = true;
}

void Preparation::prepare(size_t number) {
  const Instruction& instruction = code.instructions[number];
  const Node& node = *instruction.node;
  SmallVector<const Tensor*, 12> inputs;
  for (const TensorId id : instruction.inputs()) inputs.push_back(id == kAbsent ? nullptr : &tensors[id]);
  try {
    std::vector<Tensor> outputs = infer_concretely(node, inputs);
    if (can_settle(instruction, inputs, outputs)) {
      run_now(node, instruction.packed.get(), inputs, outputs);
      work[number] = nullptr;
    } else {
      work[number] = work_for(instruction, {node, inputs, outputs});
    }
    for (size_t slot = 0; slot < outputs.size(); ++slot) take_output(instruction.outputs()[slot], outputs[slot]);
  } catch (Error& error) {
    node.origin.blame(error);
    throw;
  }
}

void Preparation::copy_from_twin(size_t number, size_t twin) {
  work[number] = work[twin];
  const std::span<const TensorId> outputs = code.instructions[number].outputs();
  for (size_t slot = 0; slot < outputs.size(); ++slot)
    take_output(outputs[slot], tensors[code.instructions[twin].outputs()[slot]]);
}

}  // namespace tenrec
