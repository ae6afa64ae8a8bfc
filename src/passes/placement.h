#pragma once

#include <span>

#include "builder/folding.h"
#include "graph/backend.h"
#include "graph/graph.h"

namespace tenrec {

// An output of a graph that is its input on the next run.
struct Feedback {
  size_t output;
  size_t input;
};

struct Placement {
  Backend* backend = nullptr;  // It must outlive the model and its states.
  // Leaves on the CPU what would cost more in transfers than it saves. Otherwise the back end gets all that it can run.
  bool is_thrifty = false;
  bool must_pay = false;  // The back end gets nothing, unless there is enough work to make up for waiting for it.
  // The back end has more speed than room, and dequantises its weights on each run. The CPU's are unpacked once.
  bool keeps_codes = false;
};

// Gives the back end nodes that it supports, in subgraphs too, and leaves the rest on the CPU. The nodes of each then
// run side by side as far as they can, with explicit uploads and downloads between them. Inputs and outputs are in the
// heap, but for feedbacks, which stay where they are computed. Returns false if it would not pay.
bool place(Graph& graph, const Folding& folding, const Placement& placement, std::span<const Feedback> feedbacks);

}  // namespace tenrec
