#pragma once

#include "graph/attributes.h"
#include "kernels/recurrent/recurrent_cell.h"

namespace tenrec {

// Sets the activations that the attributes name, if any, in the cells of a layer's two directions.
void read_gate_activations(const Attributes& attributes, size_t directions, std::span<kernels::Cell, 2> cells);

}  // namespace tenrec
