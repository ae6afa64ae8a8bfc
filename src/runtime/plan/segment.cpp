#include "runtime/plan/segment.h"

#include <algorithm>
#include <utility>

#include "runtime/plan/step_guard.h"

namespace tenrec {
namespace {

constexpr size_t kMostPlans = 8;
constexpr size_t kWorkOfPlanning = 8 << 10;  // For one step, in the pacer's bytes.

void profile_step(const Plan& plan, const Plan::Entry& entry, Profiler& profiler) {
  const Node& node = *entry.instruction->node;
  SmallVector<const Tensor*> inputs;
  std::vector<Tensor> outputs;
  for (const size_t slot : entry.instruction->slots) {
    if (inputs.size() == node.input_count()) {
      outputs.push_back(plan.slots[slot].tensor);
    } else {
      inputs.push_back(slot == SegmentCode::kAbsent ? nullptr : &plan.slots[slot].tensor);
    }
  }
  profiler.begin_step();
  entry.prepared->work->step(entry.operands);
  profiler.end_step(node, inputs, outputs);
}

}  // namespace

Plan& Segment::plan_for(std::span<const Tensor> registers) {
  size_t index = 0;
  while (index < plans_.size() && !fits(*plans_[index], code_, registers)) ++index;
  const bool is_missing = index == plans_.size();
  // A plan for a cache that has since grown won't be wanted again, and is the nearest to the one that is.
  if (is_missing && index > 0 && plans_[0]->layout.extends_inputs) index = 0;
  index = std::min(index, kMostPlans - 1);
  if (index == plans_.size()) plans_.push_back(std::make_unique<Plan>());
  for (; index > 0; --index) plans_[index].swap(plans_[index - 1]);
  try {
    if (is_missing) update_plan(*plans_[0], code_, registers);
  } catch (...) {
    plans_.erase(plans_.begin());
    throw;
  }
  return *plans_[0];
}

const Tensor& Segment::base(const Plan& plan, std::span<const Tensor> registers, size_t number) const {
  size_t index = number - Plan::Address::kFirstInput;
  if (index < code_.inputs.size()) return registers[code_.inputs[index].value->id()];
  index -= code_.inputs.size();
  const std::vector<size_t>& constants = plan.layout.constants;
  return index < constants.size() ? plan.slots[constants[index]].tensor : kept_[index - constants.size()];
}

void Segment::allocate(const Plan& plan, std::span<const Tensor> registers, Workspace& workspace) {
  const Plan::Layout& layout = plan.layout;
  if (workspace.arena.data() == nullptr || workspace.arena.size() < layout.arena_bytes) {
    workspace.arena = Buffer();  // So that the new one can take the place of the old.
    workspace.arena = Buffer(layout.arena_bytes);
  }
  if (kept_.size() < layout.kept.size()) kept_.resize(layout.kept.size());
  for (size_t index = 0; index < layout.kept.size(); ++index) {
    const Plan::Kept& kept = layout.kept[index];
    if (kept.extended == Plan::Address::kNull) {
      kept_[index].renew(ElementType::Uint8, {static_cast<int64_t>(kept.bytes)});
    } else {
      const Tensor& longer = plan.slots[kept.slot].tensor;
      kept_[index] = base(plan, registers, kept.extended).extended(longer.type(), longer.shape());
    }
  }
}

void Segment::bind(Plan& plan, std::span<const Tensor> registers, const Workspace& workspace) const {
  Plan::Layout& layout = plan.layout;
  const size_t first_constant = Plan::Address::kFirstInput + code_.inputs.size();
  const size_t first_kept = first_constant + layout.constants.size();
  bool moved = plan.bases.empty();
  const auto update = [&](size_t from, size_t to) {
    for (size_t number = from; number < to; ++number) {
      std::byte* const start =
          number == Plan::Address::kArena ? workspace.arena.data() : base(plan, registers, number).data();
      moved = std::exchange(plan.bases[number], start) != start || moved;
    }
  };
  if (plan.bases.empty()) {
    plan.bases.resize(first_kept + layout.kept.size());
    update(first_constant, first_kept);
  }
  update(Plan::Address::kArena, first_constant);
  update(first_kept, plan.bases.size());
  if (!moved) return;

  for (size_t index = 0; index < layout.addresses.size(); ++index) {
    layout.pointers[index] = plan.bases[layout.addresses[index].base] + layout.addresses[index].offset;
  }
  for (Plan::Entry& entry : layout.entries) entry.operands.scratch_address = layout.pointers[entry.first_address];
}

void Segment::start(std::span<const Tensor> registers, Workspace& workspace) {
  // A first plan is slow, as the host compiles the planner too, so the slice of time starts before it.
  if (plans_.empty()) workspace.pacer.must_stop_before(code_.instructions.size() * kWorkOfPlanning);
  Plan& plan = plan_for(registers);
  allocate(plan, registers, workspace);
  bind(plan, registers, workspace);
  next_entry_ = plan.layout.entries.data();
}

void Segment::forget_runs() {
  // Even the lists go, since a few bytes high in the heap would keep the room around them apart.
  plans_ = decltype(plans_)();
  kept_ = decltype(kept_)();
}

bool Segment::run_entries(const Plan& plan, Workspace& workspace) {
  const Plan::Entry* const end = plan.layout.entries.data() + plan.layout.entries.size();
  try {
    for (; next_entry_ != end; ++next_entry_) {
      const Plan::Entry& entry = *next_entry_;
      if (workspace.pacer.must_stop_before(entry.bytes)) return false;
      [[maybe_unused]] const StepGuard guard(plan, entry, workspace.arena);
      if (workspace.profiler == nullptr) {
        entry.prepared->work->step(entry.operands);
      } else {
        profile_step(plan, entry, *workspace.profiler);
      }
    }
  } catch (Error& error) {
    next_entry_->instruction->node->origin.blame(error);
    throw;
  }
  return true;
}

bool Segment::resume(std::span<Tensor> registers, Workspace& workspace) {
  const Plan& plan = *plans_[0];
  if (!run_entries(plan, workspace)) return false;
  for (size_t index = 0; index < code_.outputs.size(); ++index) {
    const Plan::Address& address = plan.layout.outputs[index];
    Tensor& output = registers[code_.outputs[index].value->id()];
    output = plan.slots[code_.outputs[index].slot].tensor;
    output.share(base(plan, registers, address.base), address.offset);
  }
  // A cache is its stream's, and goes when that does.
  if (plan.layout.extends_inputs) {
    for (Tensor& storage : kept_) {
      if (storage.is_growable()) storage.clear();
    }
  }
  return true;
}

}  // namespace tenrec
