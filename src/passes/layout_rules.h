#pragma once

#include <optional>

#include "builder/builder.h"

// Which operators can work on transposed tensors, and how.
namespace tenrec {

// A layout says how a value is held: its axis i is axis layout[i] of what is in memory. So the value is the Transpose
// of what is held, with the layout as `perm`, and the identity means that it is held as the graph says.
using Layout = Ints;

// How many of the node's first inputs can come in another layout; 0 if the node can't work in one.
size_t laid_input_count(const Node& node);

// The layout in which a node gives its outputs when it takes its laid inputs in `input`, and the other way round.
// Nothing if it can't, or would be slow. Inputs of a lower rank count as having leading axes of size 1.
std::optional<Layout> output_layout(const Node& node, const Layout& input);
std::optional<Layout> input_layout(const Node& node, const Layout& output);

// Emits the node for `inputs`, of which the laid ones are held in `input`, and returns what it holds in `output`.
Values emit_laid(Builder& builder, const Node& node, Values inputs, const Layout& input, const Layout& output);

// The dimensions in memory.
inline Dims held_dims(const Dims& dims, const Layout& layout) { return permuted(dims, inverse_permutation(layout)); }

}  // namespace tenrec
