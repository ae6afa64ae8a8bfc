#pragma once

#include <optional>
#include <span>

#include "graph/node.h"
#include "kernels/elementwise/chain.h"

namespace tenrec {

// What the node computes, if a Chain can do that. The step's operands are left for the caller to number.
std::optional<kernels::ChainStep> as_chain_step(const Node& node);

// The attributes of a Chain that runs `steps`.
Attributes chain_attributes(std::span<const kernels::ChainStep> steps);

}  // namespace tenrec
