#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/function.h"
#include "graph/node.h"

namespace tenrec {

// What a node keeps from `pack` for as long as the model lives.
struct Packed {
  virtual ~Packed() = default;
};

// What unlike nodes make of one weight, under a key of the back end's choice. It lasts until all are packed.
struct SharedPacking {
  Tensor weight;  // Keeps the address of its storage from being used again.
  std::shared_ptr<const Packed> packed;
};
using SharedPackings = std::unordered_map<std::string, SharedPacking>;

class PackContext {
 public:
  PackContext(const Node& node, SharedPackings& shared) : node(node), attributes(node.attributes), shared(shared) {}

  bool is_constant(size_t input) const { return node.input(input) != nullptr && node.input(input)->is_constant(); }
  // The elements of a constant input that steps won't need. They are freed when no other node needs them either.
  Tensor consume(size_t input);
  bool was_consumed(size_t input) const { return consumed_.contains(input); }

  // Its inputs have symbolic shapes, which the shape rule may not have checked yet. They may guide the packing, but the
  // result also serves nodes that have the same parameters and constants, and other shapes.
  const Node& node;
  const Attributes& attributes;
  SharedPackings& shared;
  std::unique_ptr<Packed> result;
  // Work that is too long for one step of a load. If this is set, `result` is complete once it has returned false.
  Function<bool()> go_on;

 private:
  SmallVector<size_t> consumed_;
};

}  // namespace tenrec
