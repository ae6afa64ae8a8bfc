#include "runtime/memory/memory_plan.h"

#include <algorithm>
#include <utility>

namespace tenrec {

using Kind = Base::Kind;

size_t MemoryPlan::add_base(Base base) {
  bases.push_back(base);
  return bases.size() - 1;
}

Region MemoryPlan::add_outside(Base base, size_t bytes) {
  blocks_.push_back({.range = {.bytes = bytes}, .kind = base.kind, .base = add_base(base)});
  return {blocks_.size() - 1, 0, bytes};
}

Region MemoryPlan::add_temporary(size_t bytes, Memory* memory) {
  blocks_.push_back({.range = {.bytes = bytes, .first = steps_.size(), .last = steps_.size()}, .memory = memory});
  return {blocks_.size() - 1, 0, bytes};
}

void MemoryPlan::add_step(std::span<const Region> inputs, Region output, const Sharing& sharing) {
  for (const Region& input : inputs) {
    if (!input.exists()) continue;
    blocks_[input.block].range.last = steps_.size();
    ++blocks_[input.block].reads;
  }
  steps_.push_back({SmallVector<Region, 3>(inputs), output, sharing});
}

void MemoryPlan::mark_result(Region region) {
  Block& block = blocks_[region.block];
  if (block.kind != Kind::Arena) return;
  block.kind = Kind::Result;
  block.range.last = SIZE_MAX;
}

Region MemoryPlan::resolve(Region region) const {
  while (region.exists() && blocks_[region.block].parent.exists()) {
    const Region& parent = blocks_[region.block].parent;
    region = {parent.block, parent.offset + region.offset, region.bytes};
  }
  return region;
}

bool MemoryPlan::is_whole_temporary(Region resolved) const {
  return resolved.exists() && blocks_[resolved.block].kind == Kind::Arena &&
         blocks_[resolved.block].range.bytes == resolved.bytes;
}

void MemoryPlan::merge(size_t child, Region into) {
  Block& root = blocks_[into.block];
  Block& merged = blocks_[child];
  merged.parent = into;
  root.range.first = std::min(root.range.first, merged.range.first);
  root.range.last = std::max(root.range.last, merged.range.last);
  if (merged.kind == Kind::Result) root.kind = Kind::Result;
}

bool MemoryPlan::can_overwrite(size_t step, size_t input) const {
  const StepUse& use = steps_[step];
  if (input >= use.inputs.size()) return false;
  const Region target = resolve(use.inputs[input]);
  if (!is_whole_temporary(target) || target.bytes != use.output.bytes || blocks_[target.block].range.last != step) {
    return false;
  }
  for (size_t other = 0; other < use.inputs.size(); ++other) {
    const Region read = resolve(use.inputs[other]);
    if (read.block == target.block && (read.bytes != target.bytes || !use.sharing.overwritable.contains(other)))
      return false;
  }
  return true;
}

// Only its producer and the Concat understand rows with gaps between them.
MemoryPlan::StepUse* MemoryPlan::producer_of_spaced_rows(Region resolved) {
  if (!is_whole_temporary(resolved)) return nullptr;
  const Block& block = blocks_[resolved.block];
  StepUse& producer = steps_[block.range.first];
  const bool suits = block.reads == 1 && !block.is_overwritten && producer.output.block == resolved.block &&
                     producer.sharing.accepts_row_stride;
  return suits ? &producer : nullptr;
}

void MemoryPlan::nest(size_t step, const Aliases::Part& part) {
  const StepUse& use = steps_[step];
  const Region input = resolve(use.inputs[part.input]);
  if (!is_whole_temporary(input)) return;
  if (part.row_stride != 0) {
    StepUse* const producer = producer_of_spaced_rows(input);
    if (producer == nullptr) return;
    producer->row_stride = part.row_stride;
  }
  merge(input.block, {use.output.block, part.offset, input.bytes});
}

void MemoryPlan::merge_blocks() {
  // Writing into a Concat saves a copy, and so is better than working in place.
  for (const StepUse& use : steps_) {
    for (const Aliases::Part& part : use.sharing.parts) {
      StepUse* const producer = part.row_stride != 0 ? producer_of_spaced_rows(use.inputs[part.input]) : nullptr;
      if (producer != nullptr) producer->sharing.overwritable.clear();
    }
  }
  for (size_t step = 0; step < steps_.size(); ++step) {
    const StepUse& use = steps_[step];
    for (const size_t input : use.sharing.overwritable) {
      if (!can_overwrite(step, input)) continue;
      const Region target = resolve(use.inputs[input]);
      blocks_[target.block].is_overwritten = true;
      merge(use.output.block, target);
      break;
    }
    for (const Aliases::Part& part : use.sharing.parts) nest(step, part);
  }
  // Nested Concats make long chains of parents, which `locate` would follow for every operand.
  for (size_t index = blocks_.size(); index-- > 0;) blocks_[index].parent = resolve(blocks_[index].parent);
}

void MemoryPlan::add_arena(Memory* memory) {
  const auto is_in_arena = [&](const Block& block) {
    return !block.parent.exists() && block.kind == Kind::Arena && block.memory == memory;
  };
  SmallVector<LiveRange*> ranges;
  for (Block& block : blocks_) {
    if (is_in_arena(block)) ranges.push_back(&block.range);
  }
  const SmallVector<size_t> sizes =
      memory == nullptr ? SmallVector<size_t>(1, lay_out_arena(ranges)) : lay_out_buffers(ranges);
  for (Block& block : blocks_) {
    if (is_in_arena(block)) block.base = bases.size() + (memory == nullptr ? 0 : std::exchange(block.range.offset, 0));
  }
  for (size_t index = 0; index < sizes.size(); ++index) add_base({Kind::Arena, index, memory, sizes[index]});
}

void MemoryPlan::finish() {
  merge_blocks();
  for (size_t results = 0; Block& block : blocks_) {
    if (block.parent.exists() || block.base != 0) continue;
    if (block.kind == Kind::Arena) {
      add_arena(block.memory);
    } else {
      block.base = add_base({Kind::Result, results++, block.memory, block.range.bytes});
    }
  }
}

Location MemoryPlan::locate(Region region) const {
  if (!region.exists()) return {};
  region = resolve(region);
  const Block& block = blocks_[region.block];
  return {block.base, block.range.offset + region.offset};
}

}  // namespace tenrec
