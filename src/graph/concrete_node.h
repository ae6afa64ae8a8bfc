#pragma once

#include <span>

#include "graph/node.h"

namespace tenrec {

// A node with the shapes that it has in one plan.
class ConcreteNode {
 public:
  ConcreteNode(const Node& node, std::span<const Tensor* const> inputs, std::span<const Tensor> outputs)
      : node(node), attributes(node.attributes), inputs_(inputs), outputs_(outputs) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has(size_t input) const { return input < inputs_.size() && inputs_[input] != nullptr; }
  // Type and shape. It `is_in_heap()` only if the elements are the same on every run of this plan, as those of
  // `shape_inputs` and of the CPU's constants are. A step may copy from it, but takes addresses from its Operands
  // alone.
  const Tensor& input(size_t index) const { return *inputs_[index]; }
  const Tensor& output(size_t index = 0) const { return outputs_[index]; }

  const Node& node;
  const Attributes& attributes;

 private:
  std::span<const Tensor* const> inputs_;
  std::span<const Tensor> outputs_;
};

}  // namespace tenrec
