#pragma once

#include <span>
#include <vector>

#include "graph/aliases.h"
#include "runtime/memory/arena_layout.h"
#include "runtime/memory/location.h"

namespace tenrec {

// Bytes of one block of a MemoryPlan.
struct Region {
  static constexpr size_t kNoBlock = SIZE_MAX;

  bool exists() const { return block != kNoBlock; }

  size_t block = kNoBlock;
  size_t offset = 0;
  size_t bytes = 0;
};

// Decides where a segment's tensors live. Each starts with a block of its own, or part of another's if it is a view.
// Blocks then merge, where a step can work in place or a producer can write into a Concat, and what is left is packed
// into the arenas by live range.
class MemoryPlan {
 public:
  // How a step's first output may share memory. The offsets of parts are in bytes here.
  struct Sharing {
    SmallVector<size_t, 2> overwritable;
    SmallVector<Aliases::Part, 1> parts;
    bool accepts_row_stride = false;
  };

  // An input or a constant. It is never written.
  Region add_outside(Base base, size_t bytes);
  // Memory that the next step writes.
  Region add_temporary(size_t bytes, Memory* memory = nullptr);
  // An absent operand has no block. `output` is the first.
  void add_step(std::span<const Region> inputs, Region output, const Sharing& sharing);
  // The region is read after the segment.
  void mark_result(Region region);

  void finish();

  Location locate(Region region) const;
  // For Operands::wider_row_stride.
  size_t row_stride_of(size_t step) const { return steps_[step].row_stride; }

  SmallVector<Base> bases{Base()};

 private:
  struct Block {
    LiveRange range;
    Base::Kind kind = Base::Kind::Arena;
    Memory* memory = nullptr;
    size_t base = 0;
    Region parent{};  // Once it is merged into another.
    size_t reads = 0;
    bool is_overwritten = false;
  };
  struct StepUse {
    SmallVector<Region, 3> inputs;
    Region output;
    Sharing sharing;
    size_t row_stride = 0;
  };

  size_t add_base(Base base);
  Region resolve(Region region) const;
  bool is_whole_temporary(Region resolved) const;
  void merge(size_t child, Region into);
  bool can_overwrite(size_t step, size_t input) const;
  StepUse* producer_of_spaced_rows(Region resolved);
  void nest(size_t step, const Aliases::Part& part);
  void merge_blocks();
  void add_arena(Memory* memory);

  std::vector<Block> blocks_;
  std::vector<StepUse> steps_;
};

}  // namespace tenrec
