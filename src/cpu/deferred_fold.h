#pragma once

#include "graph/graph.h"

namespace tenrec {

// A node with constant inputs that runs only when its result is loaded. All recipes are these.
class DeferredFold final : public Recipe {
 public:
  // The node's output has a known shape.
  explicit DeferredFold(const Node& original);

  // Null unless the tensor's storage is a recipe.
  static const DeferredFold* of(const Tensor& tensor);

  // A copy, with the same constants.
  const Node& node() const { return *graph_.nodes().first(); }
  Tensor compute() const override;

 private:
  Graph graph_;
};

}  // namespace tenrec
