#include "runtime/plan/plan_layout.h"

#include <algorithm>

#include "base/limits.h"
#include "runtime/memory/memory_plan.h"

namespace tenrec {
namespace {

size_t with_room_to_grow(size_t bytes) {
  return static_cast<size_t>(std::min(uint64_t{bytes} + bytes / 4 + 1024, kMaxAllocationBytes));
}

class Layouter {
 public:
  Layouter(Plan& plan, const SegmentCode& code)
      : plan_(plan), layout_(plan.layout), code_(code), places_(code.slot_count) {}

  void run() {
    layout_ = {};
    for (size_t index = 0; index < code_.inputs.size(); ++index) {
      const size_t slot = code_.inputs[index].slot;
      places_[slot] = {.region = memory_.add_outside(index, plan_.slots[slot].tensor.bytes()), .is_input = true};
    }
    for (const SegmentCode::Output& output : code_.outputs) places_[output.slot].is_output = true;
    for (size_t index = 0; index < code_.instructions.size(); ++index) {
      if (plan_.prepared[index].work != nullptr) add(code_.instructions[index], plan_.prepared[index]);
    }
    for (const SegmentCode::Output& output : code_.outputs) memory_.keep(region_of(output.slot));
    memory_.finish();
    assign_addresses();
  }

 private:
  struct Place {
    Region region;
    bool is_input = false;
    bool is_output = false;
    bool is_view = false;
  };

  // A tensor that is the same on every run gets a region only if something reads it.
  Region region_of(size_t slot) {
    Region& region = places_[slot].region;
    if (region.block == Region::kNoBlock && plan_.slots[slot].tensor.data() != nullptr) {
      region = memory_.add_outside(code_.inputs.size() + layout_.constants.size(), plan_.slots[slot].tensor.bytes());
      layout_.constants.push_back(slot);
    }
    return region;
  }

  // With room to spare the region isn't the whole of its block, and so no other step takes it over.
  Region add_temporary(size_t bytes, bool is_loose, size_t& room) {
    room = is_loose ? with_room_to_grow(bytes) : bytes;
    return {memory_.add_temporary(room).block, 0, bytes};
  }

  void add(const Instruction& instruction, Plan::Prepared& prepared) {
    const size_t input_count = instruction.node->input_count();
    const std::span<const size_t> output_slots = std::span(instruction.slots).subspan(input_count);
    SmallVector<Region, 8> regions(1 + instruction.slots.size());
    const std::span<Region> inputs(regions.data() + 1, input_count);
    Region* const results = regions.data() + 1 + input_count;
    for (size_t index = 0; index < input_count; ++index) inputs[index] = region_of(instruction.slots[index]);
    for (const MemoryRequests::View& view : prepared.work->requests.views) {
      const Region& whole = inputs[view.input];
      results[view.output] = {whole.block, whole.offset + view.offset,
                              plan_.slots[output_slots[view.output]].tensor.bytes()};
    }
    for (size_t index = 0; index < output_slots.size(); ++index) {
      Plan::Slot& slot = plan_.slots[output_slots[index]];
      Place& place = places_[output_slots[index]];
      place.is_view = results[index].block != Region::kNoBlock;
      slot.room = SIZE_MAX;
      if (!place.is_view) results[index] = add_temporary(slot.tensor.bytes(), prepared.is_loose, slot.room);
      place.region = results[index];
    }
    prepared.scratch_room = 0;
    if (!prepared.work->step) return;

    const size_t scratch_bytes = prepared.work->requests.scratch_bytes;
    if (scratch_bytes > 0) regions[0] = add_temporary(scratch_bytes, prepared.is_loose, prepared.scratch_room);
    const bool extends = prepared.work->requests.extends_input && places_[instruction.slots[0]].is_input &&
                         places_[output_slots[0]].is_output;
    if (extends) extending_.push_back(&instruction);
    memory_.add_step(inputs, results[0],
                     prepared.is_loose || extends ? MemoryRequests() : granted(instruction, prepared.work->requests));
    size_t bytes = 0;
    for (const size_t slot : instruction.slots) bytes = std::max(bytes, plan_.slots[slot].tensor.bytes());
    layout_.entries.push_back({&prepared, {.input_count = input_count}, &instruction, regions_.size(), bytes});
    regions_.append(regions);
  }

  // A view may have other rows than those that its producer would be told the stride of.
  MemoryRequests granted(const Instruction& instruction, MemoryRequests requests) const {
    for (size_t index = requests.placements.size(); index-- > 0;) {
      const MemoryRequests::Placement& placement = requests.placements[index];
      if (placement.row_stride != 0 && places_[instruction.slots[placement.input]].is_view)
        requests.placements.erase(index);
    }
    return requests;
  }

  Plan::Address address_of(Region region) const {
    using enum MemoryPlan::Location::Kind;
    if (region.block == Region::kNoBlock) return {};
    const auto [kind, index, offset] = memory_.locate(region);
    if (kind == Arena) return {Plan::Address::kArena, offset};
    const size_t earlier = kind == Outside ? 0 : code_.inputs.size() + layout_.constants.size();
    return {Plan::Address::kFirstInput + earlier + index, offset};
  }

  void assign_addresses() {
    for (const Region& region : regions_) layout_.addresses.push_back(address_of(region));
    layout_.pointers.resize(regions_.size());
    for (size_t index = 0; index < layout_.entries.size(); ++index) {
      Plan::Entry& entry = layout_.entries[index];
      entry.operands.addresses = layout_.pointers.data() + entry.first_address + 1;
      entry.operands.wider_row_stride = memory_.row_stride_of(index);
    }
    for (const SegmentCode::Output& output : code_.outputs)
      layout_.outputs.push_back(address_of(places_[output.slot].region));
    for (const size_t bytes : memory_.kept_bytes()) layout_.kept.push_back({.bytes = bytes});
    for (const Instruction* instruction : extending_) {
      const size_t slot = instruction->slots[instruction->node->input_count()];
      Plan::Kept& kept = layout_.kept[memory_.locate(places_[slot].region).index];
      kept.extended = address_of(places_[instruction->slots[0]].region).base;
      kept.slot = slot;
    }
    layout_.extends_inputs = !extending_.empty();
    layout_.arena_bytes = memory_.arena_bytes();
  }

  Plan& plan_;
  Plan::Layout& layout_;
  const SegmentCode& code_;
  std::vector<Place> places_;  // By slot.
  SmallVector<Region, 8> regions_;
  SmallVector<const Instruction*> extending_;
  MemoryPlan memory_;
};

}  // namespace

void lay_out(Plan& plan, const SegmentCode& code) { Layouter(plan, code).run(); }

}  // namespace tenrec
