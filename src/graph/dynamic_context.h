#pragma once

#include <optional>
#include <span>

#include "graph/pack_context.h"

namespace tenrec {

// For `evaluate`. Inputs own their storage, so an output may keep or share it, but must not change it.
class DynamicContext {
 public:
  // A run of the node's subgraph number `callee`, on its own inputs followed by the captured values; or for a node
  // without subgraphs, of the host's function with that number.
  struct Call {
    size_t callee;
    std::span<const Tensor* const> inputs;
    std::span<Tensor> outputs;
  };

  DynamicContext(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs,
                 std::span<Tensor> outputs)
      : node(node), attributes(node.attributes), inputs(inputs), outputs(outputs), packed_(packed) {}

  bool has(size_t input) const { return input < inputs.size() && inputs[input] != nullptr; }
  // Throws unless the input is there and is a tensor.
  const Tensor& input(size_t index) const;
  // Sets an output to an uninitialised tensor, and returns it.
  const Tensor& allocate(size_t output, ElementType type, const Ints& shape);
  template <class T>
  const T* packed() const {
    return static_cast<const T*>(packed_);
  }

  const Node& node;
  const Attributes& attributes;
  const std::span<const Tensor* const> inputs;
  const std::span<Tensor> outputs;
  // `evaluate` doesn't make calls but asks for one, so that a run can stop anywhere. `after_call` follows each, and may
  // ask for another.
  std::optional<Call> call;
  Function<void()> after_call;

 private:
  const Packed* packed_;
};

}  // namespace tenrec
