#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "editing/optimize/rewriter.h"

// The rewrites of `optimize`, each in a file of its own. The node is replaceable, and could be imported. Those that
// return a bool say whether it is gone.
namespace tenrec {

// How many more bytes a rewrite may add to the file than it frees.
constexpr uint64_t kLargestGrowth = 1 << 10;

// Puts the branch that an If is known to take in its place.
bool inline_branch(Rewriter& rewriter, Node& node);

// The rest are for pure nodes.

// Puts constants in the place of a node whose results are known.
bool fold_constants(Rewriter& rewriter, Node& node);
// Makes a Transpose or a Reshape skip the one before it.
void merge_moves(Rewriter& rewriter, Node& node);
// Removes a node whose first output always equals an input.
bool drop_no_op(Rewriter& rewriter, Node& node);
// Has a Conv or a Gemm take in the scale, bias or batch normalisation after it.
bool fold_into_weights(Rewriter& rewriter, Node& node);

class CommonSubexpressions {
 public:
  // Replaces a node with an equal one that was offered before.
  bool merge(Rewriter& rewriter, Node& node);

 private:
  std::unordered_map<std::string, size_t> first_ids_;
};

}  // namespace tenrec
