#include "runtime/plan/plan.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/evaluation.h"
#include "runtime/plan/plan_layout.h"

namespace tenrec {
namespace {

// Results up to this size that are the same on every run are computed once, and kept with the plan.
constexpr size_t kLargestPlannedResult = 16 << 10;

bool is_key_for(const Tensor& key, const Tensor& tensor, bool elements_matter) {
  return tensor.type() == key.type() && tensor.shape() == key.shape() && tensor.container() == key.container() &&
         (!elements_matter || identical(tensor, key));
}

Tensor key_for(const Tensor& input, bool elements_matter) {
  require(input.container() == Container::Tensor && !input.is_none(), "a {} stands where a tensor should",
          type_of(input));
  if (!elements_matter) return Tensor::outline(input.type(), input.shape());
  const Tensor copy = Tensor::uninitialized(input.type(), input.shape());
  std::memcpy(copy.data(), input.data(), input.bytes());
  return copy;
}

bool can_settle(const Instruction& instruction, std::span<const Tensor* const> inputs,
                std::span<const Tensor> outputs) {
  const OpDef& definition = *instruction.node->definition;
  if (all_empty(outputs) || instruction.feeds_shapes || definition.has(OpDef::kShapeOnly)) return true;
  const auto is_known = [](const Tensor* input) { return input == nullptr || input->data() != nullptr; };
  // Strings that are made after loading last for one run only.
  const auto is_small = [](const Tensor& output) {
    return output.bytes() <= kLargestPlannedResult && output.type() != ElementType::String;
  };
  return !definition.has(OpDef::kImpure) && std::all_of(inputs.begin(), inputs.end(), is_known) &&
         std::all_of(outputs.begin(), outputs.end(), is_small);
}

class Planner {
 public:
  Planner(Plan& plan, const SegmentCode& code)
      : plan_(plan),
        code_(code),
        is_new_(plan.slots.empty()),
        changed_(code.slot_count),
        latest_twins_(code.instructions.size()) {
    plan.slots.resize(code.slot_count);
    plan.prepared.resize(code.instructions.size());
  }

  void run(std::span<const Tensor> registers) {
    for (const SegmentCode::Input& input : code_.inputs) {
      Tensor& key = plan_.slots[input.slot].tensor;
      const Tensor& tensor = registers[input.value->id()];
      if (!is_new_ && is_key_for(key, tensor, input.elements_matter)) continue;
      key = key_for(tensor, input.elements_matter);
      changed_[input.slot] = 1;
    }
    size_t changes = 0;
    for (size_t index = 0; index < code_.instructions.size(); ++index) {
      const Instruction& instruction = code_.instructions[index];
      const auto has_changed = [&](size_t slot) { return changed_[slot] != 0; };
      if (!is_new_ && std::none_of(instruction.slots.begin(), instruction.slots.end(), has_changed)) continue;
      try {
        prepare(index);
      } catch (Error& error) {
        instruction.node->origin.blame(error);
        throw;
      }
      changes += plan_.prepared[index].work == nullptr ? 0 : 1;
    }
    plan_.bases.clear();
    if (layout_holds_) return;
    // Where most steps change, the saving would be small beside what sharing no memory costs.
    const auto runs = [](const Plan::Prepared& prepared) { return prepared.work != nullptr; };
    if (2 * changes > static_cast<size_t>(std::count_if(plan_.prepared.begin(), plan_.prepared.end(), runs))) {
      for (Plan::Prepared& prepared : plan_.prepared) prepared.is_loose = false;
    }
    lay_out(plan_, code_);
  }

 private:
  bool has_same_inputs(const Instruction& a, const Instruction& b) const {
    for (size_t index = 0; index < a.node->input_count(); ++index) {
      if (a.slots[index] == b.slots[index]) continue;
      const Tensor& first = plan_.slots[a.slots[index]].tensor;
      const Tensor& second = plan_.slots[b.slots[index]].tensor;
      const bool is_known = first.data() != nullptr;
      if (is_known != (second.data() != nullptr) || (is_known && first.bytes() > kLargestPlannedResult) ||
          !is_key_for(first, second, is_known))
        return false;
    }
    return a.feeds_shapes == b.feeds_shapes;
  }

  void prepare(size_t number) {
    const Instruction& instruction = code_.instructions[number];
    const Node& node = *instruction.node;
    const size_t input_count = node.input_count();
    for (size_t index = 0; is_new_ && index < input_count; ++index) {
      const Value* input = node.input(index);
      if (input != nullptr && input->is_constant()) plan_.slots[instruction.slots[index]].tensor = input->initializer;
    }
    const size_t twin = std::exchange(latest_twins_[instruction.first_twin], number + 1);
    if (twin != 0 && has_same_inputs(instruction, code_.instructions[twin - 1])) {
      const SmallVector<size_t>& slots = code_.instructions[twin - 1].slots;
      return record(number, plan_.prepared[twin - 1].work,
                    [&](size_t output) -> const Tensor& { return plan_.slots[slots[input_count + output]].tensor; });
    }

    SmallVector<const Tensor*, 12> inputs;
    for (const size_t slot : std::span(instruction.slots).first(input_count))
      inputs.push_back(slot == SegmentCode::kAbsent ? nullptr : &plan_.slots[slot].tensor);
    std::vector<Tensor> outputs = infer_concretely(node, inputs);
    std::shared_ptr<Plan::Work> work;
    if (can_settle(instruction, inputs, outputs)) {
      run_now(node, instruction.packed.get(), inputs, outputs);
    } else {
      StepContext context(node, instruction.packed.get(), inputs, outputs);
      Step step = node.definition->prepare(context);
      work = std::make_shared<Plan::Work>(std::move(step), std::move(context.requests));
    }
    record(number, work, [&](size_t output) -> const Tensor& { return outputs[output]; });
  }

  void record(size_t number, const std::shared_ptr<const Plan::Work>& work, FunctionRef<const Tensor&(size_t)> output) {
    const Instruction& instruction = code_.instructions[number];
    Plan::Prepared& prepared = plan_.prepared[number];
    const bool settles = work == nullptr;
    const bool same_kind = !is_new_ && settles == (prepared.work == nullptr);
    layout_holds_ = layout_holds_ && same_kind && (settles || keeps_addresses(prepared, *work));
    const std::span<const size_t> slots = std::span(instruction.slots).subspan(instruction.node->input_count());
    for (size_t index = 0; index < slots.size(); ++index) {
      Plan::Slot& slot = plan_.slots[slots[index]];
      if (same_kind && is_key_for(slot.tensor, output(index), settles)) continue;
      slot.tensor = output(index);
      changed_[slots[index]] = 1;
      layout_holds_ = layout_holds_ && (settles || slot.tensor.bytes() <= slot.room);
    }
    prepared.work = work;
    prepared.is_loose = true;
  }

  static bool keeps_addresses(const Plan::Prepared& old, const Plan::Work& work) {
    const MemoryRequests& before = old.work->requests;
    return old.is_loose && static_cast<bool>(work.step) == static_cast<bool>(old.work->step) &&
           work.requests.views == before.views && work.requests.extends_input == before.extends_input &&
           work.requests.scratch_bytes <= old.scratch_room;
  }

  Plan& plan_;
  const SegmentCode& code_;
  bool is_new_;
  bool layout_holds_ = true;
  SmallVector<uint8_t> changed_;      // By slot.
  SmallVector<size_t> latest_twins_;  // By first twin: one more than the number of the last that was prepared.
};

}  // namespace

bool fits(const Plan& plan, const SegmentCode& code, std::span<const Tensor> registers) {
  return std::all_of(code.inputs.begin(), code.inputs.end(), [&](const SegmentCode::Input& input) {
    return is_key_for(plan.slots[input.slot].tensor, registers[input.value->id()], input.elements_matter);
  });
}

void update_plan(Plan& plan, const SegmentCode& code, std::span<const Tensor> registers) {
  Planner(plan, code).run(registers);
}

}  // namespace tenrec
