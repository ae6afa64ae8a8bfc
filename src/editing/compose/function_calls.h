#pragma once

#include "editing/transaction.h"

namespace tenrec {

// The nodes in a node's subgraphs and in the model's function that it calls, however deep. Each comes once.
SmallVector<Node*> nested_nodes(const OnnxModel& model, const Node& node);

// Adds a copy of the body of the function that the node calls, and returns its results. Nothing if it calls none.
std::optional<Values> inline_call(Transaction& edit, Scope& scope, const Node& call);

}  // namespace tenrec
