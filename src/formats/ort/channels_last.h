#pragma once

#include "graph/graph.h"

namespace tenrec::ort {

// Spells the NHWC operators that only some builds of ONNX Runtime have as ordinary ones between transposes, which the
// engine's layout pass cancels. NhwcMaxPool and the quantised operators' `channels_last` run everywhere, and stay.
void undo_channels_last(Graph& graph);

}  // namespace tenrec::ort
