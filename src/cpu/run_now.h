#pragma once

#include <span>

#include "graph/pack_context.h"

namespace tenrec {

// Runs a node on the CPU there and then, and fills in `outputs`, which come from `infer_concretely`. Those that are
// still outlines get storage.
void run_now(const Node& node, const Packed* packed, std::span<const Tensor* const> inputs, std::span<Tensor> outputs);

}  // namespace tenrec
