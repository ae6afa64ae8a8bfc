#include "runtime/plan/segment.h"

#include <algorithm>

#include "runtime/plan/step_guard.h"

namespace tenrec {
namespace {

constexpr size_t kMostPlans = 8;
constexpr size_t kWorkOfPlanning = 8 << 10;  // For one step, in the pacer's bytes.

void profile_step(const Plan& plan, const Layout::Entry& entry, Profiler& profiler) {
  const std::vector<Tensor>& tensors = plan.preparation.tensors;
  SmallVector<const Tensor*> inputs;
  std::vector<Tensor> outputs;
  for (const TensorId id : entry.instruction->inputs()) inputs.push_back(id == kAbsent ? nullptr : &tensors[id]);
  for (const TensorId id : entry.instruction->outputs()) outputs.push_back(tensors[id]);
  profiler.begin_step();
  (*entry.work)->step(entry.operands);
  profiler.end_step(*entry.instruction->node, inputs, outputs);
}

}  // namespace

Plan& Segment::plan_for(std::span<const Tensor> registers) {
  size_t index = 0;
  while (index < plans_.size() && !plans_[index]->preparation.fits(registers)) ++index;
  const bool is_missing = index == plans_.size();
  // A plan for a cache that has since grown won't be wanted again, and is the nearest to the one that is.
  if (is_missing && index > 0 && !plans_[0]->layout.caches.empty()) index = 0;
  index = std::min(index, kMostPlans - 1);
  if (index == plans_.size()) plans_.push_back(std::make_unique<Plan>(code));
  for (; index > 0; --index) plans_[index].swap(plans_[index - 1]);
  try {
    if (is_missing) plans_[0]->update(registers);
  } catch (...) {
    plans_.erase(plans_.begin());
    throw;
  }
  return *plans_[0];
}

const Tensor& Segment::tensor_at(const Base& base, std::span<const Tensor> registers) const {
  if (base.kind == Base::Kind::Input) return registers[code.inputs[base.index].value->id()];
  return base.kind == Base::Kind::Constant ? plans_[0]->preparation.tensors[base.index] : results_[base.index];
}

void Segment::allocate(const Plan& plan, std::span<const Tensor> registers, Workspace& workspace) {
  const Layout& layout = plan.layout;
  // No layout has more results than outputs.
  if (results_.empty()) results_.resize(code.outputs.size());
  for (const size_t number : layout.moving_bases) {
    const Base& base = layout.bases[number];
    if (base.kind == Base::Kind::Arena) workspace.reserve_arena(base);
  }
  for (const size_t number : layout.moving_bases) {
    const Base& base = layout.bases[number];
    if (base.kind != Base::Kind::Result) continue;
    if (base.memory != nullptr && results_[base.index].is_shared()) {
      other_results_.resize(results_.size());
      std::swap(results_[base.index], other_results_[base.index]);
    }
    results_[base.index].renew_bytes(base.bytes, base.memory);
  }
  for (const Layout::Cache& cache : layout.caches) {
    const Tensor& longer = plan.preparation.tensors[cache.id];
    results_[layout.bases[cache.base].index] =
        registers[code.inputs[cache.input].value->id()].extended(longer.type(), longer.shape());
  }
}

void Segment::start(std::span<const Tensor> registers, Workspace& workspace) {
  // A first plan is slow, as the host compiles the planner too, so the slice of time starts before it.
  if (plans_.empty()) workspace.pacer.must_stop_before(code.instructions.size() * kWorkOfPlanning);
  Plan& plan = plan_for(registers);
  allocate(plan, registers, workspace);
  plan.layout.bind([&](const Base& base) -> std::byte* {
    if (base.kind == Base::Kind::Nothing) return nullptr;
    return base.kind == Base::Kind::Arena ? workspace.arena(base).data() : tensor_at(base, registers).address();
  });
  next_entry_ = plan.layout.entries.data();
}

void Segment::forget_runs() {
  // Even the lists go, since a few bytes high in the heap would keep the room around them apart.
  plans_ = decltype(plans_)();
  results_ = decltype(results_)();
  other_results_ = decltype(results_)();
}

bool Segment::run_entries(const Plan& plan, Workspace& workspace) {
  const Layout::Entry* const end = plan.layout.entries.data() + plan.layout.entries.size();
  while (next_entry_ != end) {
    const Layout::Entry& entry = *next_entry_;
    if (workspace.pacer.must_stop_before(entry.bytes)) return false;
    try {
      [[maybe_unused]] const StepGuard guard(plan, entry, workspace.heap_arena);
      if (workspace.profiler == nullptr) {
        (*entry.work)->step(entry.operands);
      } else {
        profile_step(plan, entry, *workspace.profiler);
      }
    } catch (Error& error) {
      entry.instruction->node->origin.blame(error);
      throw;
    }
    ++next_entry_;
    if (entry.awaits_backend && !workspace.run_backend()) return false;
  }
  return true;
}

bool Segment::resume(std::span<Tensor> registers, Workspace& workspace) {
  const Plan& plan = *plans_[0];
  if (!run_entries(plan, workspace)) return false;
  for (size_t index = 0; index < code.outputs.size(); ++index) {
    const auto [base, offset] = plan.layout.outputs[index];
    Tensor& output = registers[code.outputs[index].value->id()];
    output = plan.preparation.tensors[code.outputs[index].id];
    output.share(tensor_at(plan.layout.bases[base], registers), offset);
  }
  // A cache is its stream's, and goes when that does.
  for (const Layout::Cache& cache : plan.layout.caches) results_[plan.layout.bases[cache.base].index].clear();
  return true;
}

}  // namespace tenrec
