#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"

namespace tenrec {

// While one of these exists, transposing, casting, scaling or reshaping a large deferred tensor gives another, which is
// computed when it is loaded. So such weights too pass through the heap one at a time, and equal ones are one storage.
class DeferredFolds {
 public:
  DeferredFolds();
  DeferredFolds(const DeferredFolds&) = delete;
  DeferredFolds& operator=(const DeferredFolds&) = delete;
  ~DeferredFolds();

  // The output of a node whose inputs are constant, or none if it is not of that kind.
  static Tensor defer(const Node& node);
  // What computes the storage of a deferred tensor, or null if that lies in a file.
  static const Node* producer_of(const Tensor& tensor);

 private:
  struct Fold {
    Tensor result;
    const Node* node;  // A copy, which the result owns.
    size_t depth;
  };

  const Fold* find(const Tensor& result) const;

  std::vector<Fold> folds_;
  std::unordered_map<std::string, size_t> indices_;  // By the key of the node, and by the storage of the result.
};

}  // namespace tenrec
