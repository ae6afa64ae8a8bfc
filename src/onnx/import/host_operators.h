#pragma once

#include <span>

#include "graph/node.h"

namespace tenrec {

// Operators that the host computes. They come before the built-in ones and the model's functions.
class HostOperators {
 public:
  virtual ~HostOperators() = default;

  virtual bool computes(const Node& node) const = 0;
  // Sets the types of a node's outputs, and returns the number of the host's function for it. Absent inputs are null.
  virtual size_t bind(const Node& node, const Attributes& attributes, const Values& inputs,
                      std::span<ValueType> outputs) = 0;
};

}  // namespace tenrec
