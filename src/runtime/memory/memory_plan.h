#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/step_context.h"
#include "runtime/memory/arena_layout.h"

namespace tenrec {

// Bytes of one block of a MemoryPlan.
struct Region {
  static constexpr size_t kNoBlock = SIZE_MAX;

  size_t block = kNoBlock;
  size_t offset = 0;
  size_t bytes = 0;
};

// Decides where a segment's tensors live. Each starts with a block of its own, or part of another's if it is a view.
// Blocks then merge, where a step can work in place or a producer can write into a Concat, and what is left is packed
// into the arena by live range.
class MemoryPlan {
 public:
  // Where a region ended up: `offset` bytes into the arena, into an outside tensor, or into storage that outlives the
  // segment.
  struct Location {
    enum class Kind : uint8_t { Arena, Outside, Kept };
    Kind kind;
    size_t index;
    size_t offset;
  };

  // Memory that is the caller's, under its number `index`. It is never written.
  Region add_outside(size_t index, size_t bytes);
  // Memory that the next step writes.
  Region add_temporary(size_t bytes);
  // An absent operand has no block. `output` is the first.
  void add_step(std::span<const Region> inputs, Region output, const MemoryRequests& requests);
  // The region is read after the segment.
  void keep(Region region);

  void finish();

  Location locate(Region region) const;
  // For Operands::wider_row_stride.
  size_t row_stride_of(size_t step) const { return steps_[step].row_stride; }
  size_t arena_bytes() const { return arena_bytes_; }
  const std::vector<size_t>& kept_bytes() const { return kept_bytes_; }

 private:
  struct Block {
    LiveRange range;
    Location::Kind kind = Location::Kind::Arena;
    size_t index = 0;
    Region parent{};  // Once it is merged into another.
    size_t reads = 0;
    bool is_overwritten = false;
  };
  struct StepUse {
    SmallVector<Region, 3> inputs;
    Region output;
    SmallVector<size_t, 2> overwritable;
    SmallVector<MemoryRequests::Placement, 1> placements;
    bool accepts_row_stride;
    size_t row_stride = 0;
  };

  Region resolve(Region region) const;
  bool is_whole_temporary(Region resolved) const;
  void merge(size_t child, Region into);
  bool can_overwrite(size_t step, size_t input) const;
  void place(size_t step, const MemoryRequests::Placement& placement);

  std::vector<Block> blocks_;
  std::vector<StepUse> steps_;
  std::vector<size_t> kept_bytes_;
  size_t arena_bytes_ = 0;
};

}  // namespace tenrec
