#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/operator.h"

namespace tenrec {

// The number that a value has within one segment.
using TensorId = size_t;
constexpr TensorId kAbsent = 0;

// A node, ready for any shapes.
struct Instruction {
  std::span<const TensorId> inputs() const { return operands.slice(0, node->input_count()); }
  std::span<const TensorId> outputs() const { return operands.slice(node->input_count()); }

  const Node* node = nullptr;
  std::shared_ptr<const Packed> packed{};
  SmallVector<TensorId> operands{};
  // Some later shape depends on its result, so it runs while the segment is planned.
  bool feeds_shapes = false;
  // *Twins* do the same for the same inputs, as in two layers of a transformer. This is the first in its segment.
  size_t first_twin = 0;
};

// A run of instructions whose shapes all follow from what is known when it starts.
struct SegmentCode {
  struct Input {
    const Value* value;
    TensorId id;
    bool elements_matter;  // To the plan, and not only to the result.
  };
  struct Output {
    const Value* value;
    TensorId id;
  };

  std::vector<Instruction> instructions;
  std::vector<Input> inputs;    // Those that aren't constants.
  std::vector<Output> outputs;  // What later segments or the graph's outputs read.
  size_t tensor_count = kAbsent + 1;
};

}  // namespace tenrec
