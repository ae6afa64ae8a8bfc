#pragma once

#include "graph/graph.h"

namespace tenrec {

// Merges pure nodes that have the same operator, parameters and inputs. Small constants count as the same if their
// elements are.
void merge_common_subexpressions(Graph& graph);

}  // namespace tenrec
