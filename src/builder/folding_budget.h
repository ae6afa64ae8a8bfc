#pragma once

#include <cstdint>

#include "graph/node.h"

namespace tenrec {

// While one of these exists, all folds together may take only so much time and memory. A node that it can't afford is
// left to run with the model, where it can be aborted.
class FoldingBudget {
 public:
  // The budget grows with the bytes of the weights, so that each of them can go through several folds.
  explicit FoldingBudget(uint64_t weight_bytes);
  FoldingBudget(const FoldingBudget&) = delete;
  FoldingBudget& operator=(const FoldingBudget&) = delete;
  ~FoldingBudget();

  // Folding a node with constant inputs and inferred outputs is paid for in two parts, since most nodes that would be
  // costly are declined in between. Each is false if the budget doesn't cover it.
  static bool pay_for_reading(const Node& node);
  static bool pay_for_computing(const Node& node);

 private:
  static bool pay(double work, double memory);

  double work_left_;
  double most_memory_;  // For all of the engine's buffers.
  FoldingBudget* outer_;
};

}  // namespace tenrec
