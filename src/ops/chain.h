#pragma once

#include <optional>

#include "kernels/elementwise/chain_step.h"
#include "ops/elementwise.h"

namespace tenrec {

TENREC_FIELDS(kernels::ChainStep, kind, binary, unary, a, b, c, from, to)

// Elementwise operators as one pass over memory. Its inputs broadcast, and its last step gives the output.
struct Chain {
  SmallVector<kernels::ChainStep> steps;
};
TENREC_FIELDS(Chain, steps)

// What the node computes, if a Chain can do that. The step's operands are left for the caller to number.
std::optional<kernels::ChainStep> as_chain_step(const Node& node);

}  // namespace tenrec
