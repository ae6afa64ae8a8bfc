#include "runtime/plan.h"

#include <algorithm>
#include <cstring>

#include "graph/evaluation.h"
#include "runtime/plan_layout.h"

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
      : plan_(plan), code_(code), is_new_(plan.slots.empty()), changed_(code.slot_count) {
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
        prepare(instruction, plan_.prepared[index]);
      } catch (Error& error) {
        instruction.node->origin.blame(error);
        throw;
      }
      changes += plan_.prepared[index].is_settled ? 0 : 1;
    }
    plan_.bases.clear();
    if (layout_holds_) return;
    // Where most steps change, the saving would be small beside what sharing no memory costs.
    const auto runs = [](const Plan::Prepared& prepared) { return !prepared.is_settled; };
    if (2 * changes > static_cast<size_t>(std::count_if(plan_.prepared.begin(), plan_.prepared.end(), runs))) {
      for (Plan::Prepared& prepared : plan_.prepared) prepared.is_loose = false;
    }
    lay_out(plan_, code_);
  }

 private:
  void prepare(const Instruction& instruction, Plan::Prepared& prepared) {
    const Node& node = *instruction.node;
    SmallVector<const Tensor*, 12> inputs;
    for (size_t index = 0; index < node.input_count(); ++index) {
      const size_t slot = instruction.slots[index];
      Tensor* tensor = slot == SegmentCode::kAbsent ? nullptr : &plan_.slots[slot].tensor;
      if (tensor != nullptr && tensor->is_none()) *tensor = node.input(index)->initializer;
      inputs.push_back(tensor);
    }
    std::vector<Tensor> outputs = infer_concretely(node, inputs);
    const bool settles = can_settle(instruction, inputs, outputs);
    StepContext context(node, instruction.packed.get(), inputs, outputs);
    Step step = settles ? Step() : node.definition->prepare(context);
    if (settles) run_now(node, instruction.packed.get(), inputs, outputs);

    const bool same_kind = !is_new_ && settles == prepared.is_settled;
    layout_holds_ = layout_holds_ && same_kind && (settles || keeps_addresses(prepared, step, context.requests));
    for (size_t index = 0; index < outputs.size(); ++index) {
      const size_t number = instruction.slots[inputs.size() + index];
      Plan::Slot& slot = plan_.slots[number];
      if (same_kind && is_key_for(slot.tensor, outputs[index], settles)) continue;
      slot.tensor = outputs[index];
      changed_[number] = 1;
      layout_holds_ = layout_holds_ && (settles || slot.tensor.bytes() <= slot.room);
    }
    prepared.step = std::move(step);
    prepared.requests = std::move(context.requests);
    prepared.is_settled = settles;
    prepared.is_loose = true;
  }

  static bool keeps_addresses(const Plan::Prepared& old, const Step& step, const MemoryRequests& requests) {
    return old.is_loose && static_cast<bool>(step) == static_cast<bool>(old.step) &&
           requests.views == old.requests.views && requests.extends_input == old.requests.extends_input &&
           requests.scratch_bytes <= old.scratch_room;
  }

  Plan& plan_;
  const SegmentCode& code_;
  bool is_new_;
  bool layout_holds_ = true;
  SmallVector<uint8_t> changed_;  // By slot.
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
