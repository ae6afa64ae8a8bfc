#include "runtime/memory/memory_plan.h"

#include <algorithm>

namespace tenrec {

using Kind = MemoryPlan::Location::Kind;

Region MemoryPlan::add_outside(size_t index, size_t bytes) {
  blocks_.push_back({.range = {.bytes = bytes}, .kind = Kind::Outside, .index = index});
  return {blocks_.size() - 1, 0, bytes};
}

Region MemoryPlan::add_temporary(size_t bytes) {
  blocks_.push_back({.range = {.bytes = bytes, .first = steps_.size(), .last = steps_.size()}});
  return {blocks_.size() - 1, 0, bytes};
}

void MemoryPlan::add_step(std::span<const Region> inputs, Region output, const MemoryRequests& requests) {
  for (const Region& input : inputs) {
    if (input.block == Region::kNoBlock) continue;
    blocks_[input.block].range.last = steps_.size();
    ++blocks_[input.block].reads;
  }
  steps_.push_back({SmallVector<Region, 3>(inputs), output, requests.overwritable, requests.placements,
                    requests.accepts_row_stride});
}

void MemoryPlan::keep(Region region) {
  Block& block = blocks_[region.block];
  if (block.kind == Kind::Outside) return;
  block.kind = Kind::Kept;
  block.range.last = SIZE_MAX;
}

Region MemoryPlan::resolve(Region region) const {
  while (region.block != Region::kNoBlock && blocks_[region.block].parent.block != Region::kNoBlock) {
    const Region& parent = blocks_[region.block].parent;
    region = {parent.block, parent.offset + region.offset, region.bytes};
  }
  return region;
}

bool MemoryPlan::is_whole_temporary(Region resolved) const {
  return resolved.block != Region::kNoBlock && blocks_[resolved.block].kind == Kind::Arena &&
         blocks_[resolved.block].range.bytes == resolved.bytes;
}

void MemoryPlan::merge(size_t child, Region into) {
  Block& root = blocks_[into.block];
  Block& merged = blocks_[child];
  merged.parent = into;
  root.range.first = std::min(root.range.first, merged.range.first);
  root.range.last = std::max(root.range.last, merged.range.last);
  if (merged.kind == Kind::Kept) root.kind = Kind::Kept;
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
    if (read.block == target.block && (read.bytes != target.bytes || !use.overwritable.contains(other))) return false;
  }
  return true;
}

void MemoryPlan::place(size_t step, const MemoryRequests::Placement& placement) {
  const StepUse& use = steps_[step];
  const Region part = resolve(use.inputs[placement.input]);
  if (!is_whole_temporary(part)) return;
  if (placement.row_stride != 0) {
    // Only its producer and the Concat understand rows with gaps between them.
    const Block& block = blocks_[part.block];
    StepUse& producer = steps_[block.range.first];
    if (block.reads != 1 || block.is_overwritten || producer.output.block != part.block || !producer.accepts_row_stride)
      return;
    producer.row_stride = placement.row_stride;
  }
  merge(part.block, {use.output.block, placement.offset, part.bytes});
}

void MemoryPlan::finish() {
  for (size_t step = 0; step < steps_.size(); ++step) {
    const StepUse& use = steps_[step];
    for (const size_t input : use.overwritable) {
      if (!can_overwrite(step, input)) continue;
      const Region target = resolve(use.inputs[input]);
      blocks_[target.block].is_overwritten = true;
      merge(use.output.block, target);
      break;
    }
    for (const MemoryRequests::Placement& placement : use.placements) place(step, placement);
  }
  // Nested Concats make long chains of parents, which `locate` would follow for every operand.
  for (size_t index = blocks_.size(); index-- > 0;) blocks_[index].parent = resolve(blocks_[index].parent);
  SmallVector<LiveRange*> ranges;
  for (Block& block : blocks_) {
    if (block.parent.block != Region::kNoBlock) continue;
    if (block.kind == Kind::Arena) ranges.push_back(&block.range);
    if (block.kind == Kind::Kept) {
      block.index = kept_bytes_.size();
      kept_bytes_.push_back(block.range.bytes);
    }
  }
  arena_bytes_ = lay_out_arena(ranges);
}

MemoryPlan::Location MemoryPlan::locate(Region region) const {
  region = resolve(region);
  const Block& block = blocks_[region.block];
  return {block.kind, block.index, block.range.offset + region.offset};
}

}  // namespace tenrec
