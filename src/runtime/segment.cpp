#include "runtime/segment.h"

#include <algorithm>
#include <utility>

namespace tenrec {
namespace {

constexpr size_t kMostPlans = 8;

void run_entries(const Plan& plan, Profiler* profiler) {
  const Plan::Entry* entry = plan.entries.data();
  const Plan::Entry* const end = entry + plan.entries.size();
  try {
    for (; profiler == nullptr && entry != end; ++entry) entry->step(entry->operands);
    for (; entry != end; ++entry) {
      profiler->time(*entry->node, [&] { entry->step(entry->operands); });
      profiler->entries.back().shapes = plan.shapes[entry - plan.entries.data()];
    }
  } catch (Error& error) {
    entry->node->origin.blame(error);
    throw;
  }
}

}  // namespace

bool Segment::fits(const Plan& plan, std::span<const Tensor> registers) const {
  for (size_t index = 0; index < plan.key.size(); ++index) {
    const Tensor& key = plan.key[index];
    const Tensor& input = registers[code_.inputs[index].value->id()];
    if (input.type() != key.type() || input.shape() != key.shape() || input.container() != key.container())
      return false;
    if (code_.inputs[index].elements_matter && !identical(input, key)) return false;
  }
  return true;
}

Plan& Segment::plan_for(std::span<const Tensor> registers, bool for_profiler) {
  size_t index = 0;
  while (index < plans_.size() && !fits(*plans_[index], registers)) ++index;
  if (index == plans_.size() || (for_profiler && plans_[index]->shapes.size() != plans_[index]->entries.size())) {
    std::unique_ptr<Plan> plan = make_plan(code_, registers, for_profiler);
    index = std::min(index, kMostPlans - 1);
    if (index == plans_.size()) plans_.emplace_back();
    plans_[index] = std::move(plan);
  }
  for (; index > 0; --index) plans_[index].swap(plans_[index - 1]);
  return *plans_[0];
}

const Tensor& Segment::base(const Plan& plan, std::span<const Tensor> registers, size_t number) const {
  size_t index = number - Plan::Address::kFirstInput;
  if (index < code_.inputs.size()) return registers[code_.inputs[index].value->id()];
  index -= code_.inputs.size();
  return index < plan.constants.size() ? plan.constants[index] : kept_[index - plan.constants.size()];
}

void Segment::bind(Plan& plan, std::span<const Tensor> registers, Workspace& workspace) {
  if (workspace.arena.data() == nullptr || workspace.arena.size() < plan.arena_bytes) {
    workspace.arena = Buffer();  // So that the new one can take the place of the old.
    workspace.arena = Buffer(plan.arena_bytes);
  }
  if (kept_.size() < plan.kept_bytes.size()) kept_.resize(plan.kept_bytes.size());
  for (size_t index = 0; index < plan.kept_bytes.size(); ++index) {
    kept_[index].renew(ElementType::Uint8, {static_cast<int64_t>(plan.kept_bytes[index])});
  }

  const size_t first_constant = Plan::Address::kFirstInput + code_.inputs.size();
  const size_t first_kept = first_constant + plan.constants.size();
  bool moved = plan.bases.empty();
  const auto update = [&](size_t from, size_t to) {
    for (size_t number = from; number < to; ++number) {
      std::byte* const start =
          number == Plan::Address::kArena ? workspace.arena.data() : base(plan, registers, number).data();
      moved = std::exchange(plan.bases[number], start) != start || moved;
    }
  };
  if (plan.bases.empty()) {
    plan.bases.resize(first_kept + plan.kept_bytes.size());
    update(first_constant, first_kept);
  }
  update(Plan::Address::kArena, first_constant);
  update(first_kept, plan.bases.size());
  if (!moved) return;

  for (size_t index = 0; index < plan.addresses.size(); ++index) {
    plan.pointers[index] = plan.bases[plan.addresses[index].base] + plan.addresses[index].offset;
  }
  for (Plan::Entry& entry : plan.entries) entry.operands.scratch_address = plan.pointers[entry.first_address];
}

void Segment::run(std::span<Tensor> registers, Workspace& workspace) {
  Plan& plan = plan_for(registers, workspace.profiler != nullptr);
  bind(plan, registers, workspace);
  run_entries(plan, workspace.profiler);
  for (size_t index = 0; index < plan.outputs.size(); ++index) {
    const auto& [outline, address] = plan.outputs[index];
    Tensor& output = registers[code_.outputs[index].value->id()];
    output = outline;
    output.share(base(plan, registers, address.base), address.offset);
  }
}

}  // namespace tenrec
