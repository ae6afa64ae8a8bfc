#pragma once

#include <cstdint>

#include "graph/node.h"

namespace tenrec {

// The time and memory that all folds of a load may take together. A node that it can't afford is
// left to run with the model, where it can be aborted.
class FoldingBudget {
 public:
  // The budget grows with the bytes of the weights, so that each of them can go through several folds.
  explicit FoldingBudget(uint64_t weight_bytes);

  // Folding a node with constant inputs and inferred outputs is paid for in two parts, since most nodes that would be
  // costly are declined in between. Each is false if the budget doesn't cover it.
  bool pay_for_reading(const Node& node);
  bool pay_for_computing(const Node& node);

 private:
  bool pay(double work, double memory);

  double work_left_;
  double most_memory_;  // For all of the engine's buffers.
};

}  // namespace tenrec
