#pragma once

#include "editing/proofs.h"

// What `optimize` knows of ONNX's operators. The nodes given are of ONNX's own domain, and could be imported.
namespace tenrec {

// Whether the value is a small constant whose elements are all `number`.
bool is_all(const Proofs& proofs, const Value* value, double number);

// The input that the node's first output always equals, or null.
Value* unchanged_input(const Proofs& proofs, const Node& node);

// These make the node skip the one that computes its first input, and return whether they did.
bool merge_transposes(Node& node);
bool merge_reshapes(const Proofs& proofs, Node& node);

// New weights and a new bias with which a Conv or Gemm gives what `node` makes of its output. None for what stays.
struct Absorption {
  Tensor weights;
  Tensor bias;
};
std::optional<Absorption> absorb(const Proofs& proofs, const Node& product, const Node& node);

// Whether the constant would serve any runtime as well as the node that computed it.
bool is_portable(const Tensor& folded);

}  // namespace tenrec
