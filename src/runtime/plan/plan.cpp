#include "runtime/plan/plan.h"

#include <algorithm>

#include "runtime/plan/layout_builder.h"

namespace tenrec {

Plan::Effort Plan::update(std::span<const Tensor> registers) {
  Effort effort{.laid_out = layout.bases.empty()};
  size_t changed_steps = 0;
  preparation.update(registers, [&](size_t instruction, const Work* before) {
    const bool runs = preparation.work[instruction] != nullptr;
    const bool stays = before == nullptr
                           ? !runs
                           : runs && loose_[instruction] && layout.has_room_for(preparation, instruction, *before);
    effort.laid_out = effort.laid_out || !stays;
    loose_[instruction] = true;
    ++effort.prepared;
    changed_steps += runs ? 1 : 0;
  });
  // Settled results have new storage.
  layout.unbind();
  if (!effort.laid_out) return effort;

  // Where most steps change, the saving would be small beside what sharing no memory costs.
  const size_t steps = preparation.work.size() - std::count(preparation.work.begin(), preparation.work.end(), nullptr);
  if (2 * changed_steps > steps) std::fill(loose_.begin(), loose_.end(), false);
  layout = {};
  lay_out(layout, preparation, loose_);
  return effort;
}

}  // namespace tenrec
