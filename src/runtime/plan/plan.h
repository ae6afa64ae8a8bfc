#pragma once

#include <span>

#include "runtime/plan/layout.h"

namespace tenrec {

// A segment specialised to one set of input shapes: a flat list of steps.
class Plan {
 public:
  // What an update had to do.
  struct Effort {
    size_t prepared = 0;  // Instructions.
    bool laid_out = false;
  };

  explicit Plan(const SegmentCode& code) : preparation(code), loose_(code.instructions.size()) {}

  // Makes a new plan, or one for other inputs, fit these. If this throws, the plan is of no further use.
  Effort update(std::span<const Tensor> registers);

  Preparation preparation;
  Layout layout;

 private:
  SmallVector<bool> loose_;  // By instruction: those whose shapes have been seen to change.
};

}  // namespace tenrec
