#pragma once

#include <vector>

#include "graph/node.h"

namespace tenrec {

class DeferredFolds;
class FoldingBudget;

// How far a builder goes in computing constants. By default it computes each at once, whatever that costs.
struct Folding {
  FoldingBudget* budget = nullptr;
  DeferredFolds* deferred = nullptr;
  // Also folds a node that makes much more than it is given, for a caller that needs the constant.
  bool may_expand = false;
};

// The outputs of a core node whose types are inferred, if they can be had at load: by running its kernel on constant
// inputs, or because they follow from shapes. Otherwise nothing, though the output of shape arithmetic then gets its
// symbolic contents.
std::vector<Tensor> fold(Node& node, const Folding& folding);

}  // namespace tenrec
