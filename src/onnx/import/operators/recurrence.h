#pragma once

#include "graph/attributes.h"
#include "ops/recurrent.h"

namespace tenrec {

// Reads the direction and the activations of a recurrent layer.
Recurrent read_recurrence(const Attributes& attributes, kernels::CellKind cell);

}  // namespace tenrec
