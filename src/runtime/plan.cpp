#include "runtime/plan.h"

#include <algorithm>
#include <cstring>

#include "graph/evaluation.h"
#include "runtime/memory_plan.h"
#include "runtime/workspace.h"

namespace tenrec {
namespace {

// Results up to this size that are the same on every run are computed once, and kept with the plan.
constexpr size_t kLargestPlannedResult = 16 << 10;

Tensor key_for(const Tensor& input, bool elements_matter) {
  require(input.container() == Container::Tensor && !input.is_none(), "a {} stands where a tensor should",
          type_of(input));
  if (!elements_matter) return Tensor::outline(input.type(), input.shape());
  const Tensor copy = Tensor::uninitialized(input.type(), input.shape());
  std::memcpy(copy.data(), input.data(), input.bytes());
  return copy;
}

class Planner {
 public:
  Planner(const SegmentCode& code, std::span<const Tensor> registers, bool describe_steps)
      : code_(code), registers_(registers), describe_steps_(describe_steps) {
    slots_.resize(code.slot_count);
  }

  std::unique_ptr<Plan> run() {
    for (const SegmentCode::Input& input : code_.inputs) {
      const Tensor& key = plan_->key.emplace_back(key_for(registers_[input.value->id()], input.elements_matter));
      slots_[input.slot] = {key, memory_.add_outside(plan_->key.size() - 1, key.bytes())};
    }
    for (const Instruction& instruction : code_.instructions) {
      try {
        add(instruction);
      } catch (Error& error) {
        instruction.node->origin.blame(error);
        throw;
      }
    }
    for (const SegmentCode::Output& output : code_.outputs) memory_.keep(region_of(slots_[output.slot]));
    memory_.finish();
    assign_addresses();
    return std::move(plan_);
  }

 private:
  // A tensor that has its elements is the same on every run. It gets a region only if a step reads it.
  struct Slot {
    Tensor tensor;
    Region region;
    bool is_view = false;
  };

  Region region_of(Slot& slot) {
    if (slot.region.block == Region::kNoBlock && slot.tensor.data() != nullptr) {
      slot.region = memory_.add_outside(code_.inputs.size() + plan_->constants.size(), slot.tensor.bytes());
      plan_->constants.push_back(slot.tensor);
    }
    return slot.region;
  }

  static bool is_settled(const Instruction& instruction, std::span<const Tensor* const> inputs,
                         std::span<const Tensor> outputs) {
    const OpDef& definition = *instruction.node->definition;
    if (instruction.feeds_shapes || definition.has(OpDef::kShapeOnly)) return true;
    const auto is_known = [](const Tensor* input) { return input == nullptr || input->data() != nullptr; };
    // Strings that are made after loading last for one run only.
    const auto is_small = [](const Tensor& output) {
      return output.bytes() <= kLargestPlannedResult && output.type() != ElementType::String;
    };
    return !definition.has(OpDef::kImpure) && std::all_of(inputs.begin(), inputs.end(), is_known) &&
           std::all_of(outputs.begin(), outputs.end(), is_small);
  }

  void add(const Instruction& instruction) {
    const Node& node = *instruction.node;
    SmallVector<const Tensor*> inputs;
    for (size_t index = 0; index < node.input_count(); ++index) {
      const Value* input = node.input(index);
      Tensor* tensor = input == nullptr ? nullptr : &slots_[instruction.slots[index]].tensor;
      if (tensor != nullptr && tensor->is_none()) *tensor = input->initializer;
      inputs.push_back(tensor);
    }
    std::vector<Tensor> outputs = infer_concretely(node, inputs);
    if (all_empty(outputs) || is_settled(instruction, inputs, outputs)) {
      run_now(node, instruction.packed.get(), inputs, outputs);
      for (size_t index = 0; index < outputs.size(); ++index) {
        slots_[instruction.slots[inputs.size() + index]].tensor = outputs[index];
      }
      return;
    }
    StepContext context(node, instruction.packed.get(), inputs, outputs);
    Step step = node.definition->prepare(context);
    if (step && describe_steps_) plan_->shapes.push_back(describe_shapes(inputs, outputs));
    add_step(instruction, std::move(step), context.requests, outputs);
  }

  void add_step(const Instruction& instruction, Step step, MemoryRequests& requests, std::span<const Tensor> outputs) {
    const Node& node = *instruction.node;
    const size_t input_count = node.input_count();
    SmallVector<Region, 8> regions(1 + input_count + outputs.size());
    const std::span<Region> inputs(regions.data() + 1, input_count);
    Region* const results = regions.data() + 1 + input_count;
    for (size_t index = 0; index < input_count; ++index) {
      if (node.input(index) != nullptr) inputs[index] = region_of(slots_[instruction.slots[index]]);
    }
    for (const MemoryRequests::View& view : requests.views) {
      const Region& whole = inputs[view.input];
      results[view.output] = {whole.block, whole.offset + view.offset, outputs[view.output].bytes()};
    }
    for (size_t index = 0; index < outputs.size(); ++index) {
      const bool is_view = results[index].block != Region::kNoBlock;
      if (!is_view) results[index] = memory_.add_temporary(outputs[index].bytes());
      slots_[instruction.slots[input_count + index]] = {outputs[index], results[index], is_view};
    }
    if (!step) return;

    if (requests.scratch_bytes > 0) regions[0] = memory_.add_temporary(requests.scratch_bytes);
    // A view may have other rows than those that its producer would be told the stride of.
    for (size_t index = requests.placements.size(); index-- > 0;) {
      const MemoryRequests::Placement& placement = requests.placements[index];
      if (placement.row_stride != 0 && slots_[instruction.slots[placement.input]].is_view)
        requests.placements.erase(index);
    }
    memory_.add_step(inputs, results[0], requests);
    plan_->entries.push_back({std::move(step), {.input_count = input_count}, &node, regions_.size()});
    regions_.append(regions);
  }

  Plan::Address address_of(Region region) const {
    using enum MemoryPlan::Location::Kind;
    if (region.block == Region::kNoBlock) return {};
    const auto [kind, index, offset] = memory_.locate(region);
    if (kind == Arena) return {Plan::Address::kArena, offset};
    const size_t earlier = kind == Outside ? 0 : code_.inputs.size() + plan_->constants.size();
    return {Plan::Address::kFirstInput + earlier + index, offset};
  }

  void assign_addresses() {
    for (const Region& region : regions_) plan_->addresses.push_back(address_of(region));
    plan_->pointers.resize(regions_.size());
    for (size_t index = 0; index < plan_->entries.size(); ++index) {
      Plan::Entry& entry = plan_->entries[index];
      entry.operands.addresses = plan_->pointers.data() + entry.first_address + 1;
      entry.operands.wider_row_stride = memory_.row_stride_of(index);
    }
    for (const SegmentCode::Output& output : code_.outputs) {
      const Slot& slot = slots_[output.slot];
      plan_->outputs.push_back({Tensor::outline(slot.tensor.type(), slot.tensor.shape()), address_of(slot.region)});
    }
    plan_->kept_bytes = memory_.kept_bytes();
    plan_->arena_bytes = memory_.arena_bytes();
  }

  const SegmentCode& code_;
  std::span<const Tensor> registers_;
  bool describe_steps_;
  std::unique_ptr<Plan> plan_ = std::make_unique<Plan>();
  std::vector<Slot> slots_;
  SmallVector<Region, 8> regions_;
  MemoryPlan memory_;
};

}  // namespace

std::unique_ptr<Plan> make_plan(const SegmentCode& code, std::span<const Tensor> registers, bool describe_steps) {
  return Planner(code, registers, describe_steps).run();
}

}  // namespace tenrec
