#pragma once

#include <memory>
#include <vector>

#include "graph/operator.h"

namespace tenrec {

// A node, ready for any shapes.
struct Instruction {
  const Node* node = nullptr;
  std::shared_ptr<const Packed> packed;
  // The numbers that its inputs and then its outputs have within its segment.
  SmallVector<size_t> slots{};
  // Some later shape depends on its result, so it runs while the segment is planned.
  bool feeds_shapes = false;
  // The first instruction of its segment that does the same for the same inputs, as in another layer of a transformer.
  size_t first_twin = 0;
};

// A run of instructions whose shapes all follow from what is known when it starts.
struct SegmentCode {
  static constexpr size_t kAbsent = 0;  // The slot of every absent input.

  struct Input {
    const Value* value;
    size_t slot;
    bool elements_matter;  // To the plan, and not only to the result.
  };
  struct Output {
    const Value* value;
    size_t slot;
  };

  std::vector<Instruction> instructions;
  std::vector<Input> inputs;    // Those that aren't constants.
  std::vector<Output> outputs;  // What later segments or the graph's outputs read.
  size_t slot_count = kAbsent + 1;
};

}  // namespace tenrec
