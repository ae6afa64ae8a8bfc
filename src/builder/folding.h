#pragma once

#include <vector>

#include "graph/node.h"

namespace tenrec {

// The outputs of a core node whose types are inferred, if they can be had at load: by running its kernel on constant
// inputs, within a budget, or because they follow from shapes. Otherwise nothing, though the output of shape
// arithmetic then gets its symbolic contents.
std::vector<Tensor> fold(Node& node);

}  // namespace tenrec
