#pragma once

#include "cpu/weight_matrix.h"
#include "graph/pack_context.h"
#include "kernels/low_bit/half_gemm.h"

// Large float16 weights of products and gathers stay 16-bit. A table of embeddings that is also the output layer's
// weights is held once.
namespace tenrec {

// Of either kind.
struct PackedMatrices : Packed {
  bool are_halves = false;
};

struct PackedHalves : PackedMatrices {
  PackedHalves() { are_halves = true; }

  kernels::HalfMatrix matrix;
  float scale = 1;
  Tensor storage;
};

// Where that input of the node lies, if it is such a weight.
std::optional<FileMatrix> find_halves(const Node& node, size_t slot);

// Returns whether it was one, with no infinity or NaN.
bool pack_halves(PackContext& context, size_t slot);

}  // namespace tenrec
