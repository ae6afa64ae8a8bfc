#pragma once

#include "graph/node.h"

// For passes that treat alike all operators that work along one axis.
namespace tenrec {

// The `axis` field of a Concat, a Split, a Gather, a cache, a Softmax, a LayerNorm or a Quantize. It may be negative.
int64_t axis_field(const Node& node);

// The parameters of such a node, for inputs whose axis i has become axis places[i].
OpParameters with_moved_axes(const Node& node, const Ints& places);

}  // namespace tenrec
