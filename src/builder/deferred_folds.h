#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/node.h"

namespace tenrec {

// Transposing, casting, scaling, dequantising or reshaping a large deferred tensor gives another, which is computed
// when it is loaded. So such weights too pass through the heap one at a time, and equal ones are one storage.
class DeferredFolds {
 public:
  // The output of a node whose inputs are constant, or none if it is not of that kind.
  Tensor defer(const Node& node);

 private:
  std::vector<Tensor> results_;
  std::unordered_map<std::string, size_t> indices_;  // By the key of the node.
};

}  // namespace tenrec
