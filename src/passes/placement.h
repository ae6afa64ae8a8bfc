#pragma once

#include <span>

#include "graph/backend.h"
#include "graph/graph.h"

namespace tenrec {

// An output of a graph that is its input on the next run.
struct Feedback {
  size_t output;
  size_t input;
};

// Gives `backend` the nodes that it supports, in subgraphs too, and leaves the rest on the CPU. The nodes of each then
// run side by side as far as they can, with explicit uploads and downloads between them. Inputs and outputs are in the
// heap, but for feedbacks, which stay where they are computed.
void place(Graph& graph, Backend& backend, std::span<const Feedback> feedbacks);

}  // namespace tenrec
