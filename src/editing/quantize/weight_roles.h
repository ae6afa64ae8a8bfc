#pragma once

#include "onnx/import/graph_importer.h"

namespace tenrec {

// What a node does with a constant, as far as that decides how it can be stored.
enum class Role : uint8_t {
  Other,
  Addend,   // It is added to activations, as a table of positions is.
  Factor,   // The weights of a product that has only a form for floats.
  Matrix,   // The right operand of a MatMul, or of a Gemm that is one with a bias.
  Filters,  // Of a Conv.
  Table,    // Its rows are gathered.
};

inline bool has_channels(Role role) { return role >= Role::Factor; }

struct WeightUse {
  Role role = Role::Other;
  size_t axis = 0;  // Along which the *channels* lie: the slices that no sum mixes, and so may each have a scale.
};

// For a constant of two axes or more.
WeightUse use_of_weights(const ImportSession& session, const Node& node, size_t slot, size_t rank);

// Whether the node's output is its input, a matrix, with the axes swapped.
bool swaps_axes(const Node& node, size_t rank);

}  // namespace tenrec
