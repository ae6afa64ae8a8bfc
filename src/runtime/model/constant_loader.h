#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/value.h"

namespace tenrec {

// Brings constants to where steps read them. Each subgraph that captures one has a value of its own for it, and they
// get one copy of its elements.
class ConstantLoader {
 public:
  void load(Value& constant);

 private:
  std::vector<Tensor> loaded_;
  std::unordered_map<std::string, size_t> indices_;
};

}  // namespace tenrec
