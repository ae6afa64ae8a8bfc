#pragma once

#include <string>

#include "base/function.h"
#include "builder/builder.h"

namespace tenrec {

// Stands for a branch that couldn't be imported, and reports why if it is ever taken.
Subgraph failing_branch(const std::string& name, const Values& captures, size_t output_count, const Error& error);

// Imports one node's inputs into the given graph, and returns its outputs.
using BranchImporter = FunctionRef<Values(Graph& target, const Values& inputs)>;

// For a node whose import depends on the rank of `inputs[slot]`, which only running will tell: imports it once for each
// likely rank, under a node that picks among them. Throws if no rank works.
Values branch_on_rank(Builder& builder, const Values& inputs, size_t slot, size_t output_count, BranchImporter import);

}  // namespace tenrec
