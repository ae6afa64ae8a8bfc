#include "runtime/plan/layout.h"

#include <algorithm>
#include <utility>

namespace tenrec {

bool Layout::has_room_for(const Preparation& preparation, size_t instruction, const Work& before) const {
  const Work& work = *preparation.work[instruction];
  const std::span<const TensorId> results = preparation.code.instructions[instruction].outputs();
  return work.aliases.views == before.aliases.views && work.aliases.extends_input == before.aliases.extends_input &&
         work.needs.scratch_bytes <= scratch_room_[instruction] &&
         std::all_of(results.begin(), results.end(),
                     [&](TensorId id) { return preparation.tensors[id].bytes() <= tensor_room_[id]; });
}

void Layout::bind(FunctionRef<std::byte*(const Base&)> address_of) {
  bool has_moved = !std::exchange(is_bound_, true);
  if (has_moved) {
    std::transform(bases.begin(), bases.end(), base_addresses_.begin(), address_of);
  } else {
    for (const size_t number : moving_bases) {
      std::byte* const address = address_of(bases[number]);
      has_moved = std::exchange(base_addresses_[number], address) != address || has_moved;
    }
  }
  if (!has_moved) return;

  std::byte** address = addresses_.data();
  std::byte* const* const starts = base_addresses_.data();
  for (const Location& location : locations_) *address++ = starts[location.base] + location.offset;
  for (Entry& entry : entries) {
    entry.operands.scratch_address = addresses_[entry.scratch];
    entry.operands.addresses = addresses_.data() + entry.scratch + 1;
  }
}

}  // namespace tenrec
