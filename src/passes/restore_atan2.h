#pragma once

#include "builder/folding.h"
#include "graph/graph.h"

namespace tenrec {

// ONNX has no atan2, so exporters write Atan(y / x) and mend the quadrants. That is NaN at the origin, and has the
// wrong sign on the negative x axis. A Fourier transform whose rounding noise avoids both places hides this, and ours
// gives exact zeros. So this is a correction and no optimisation: it puts Atan2 in place of any such spelling.
void restore_atan2(Graph& graph, const Folding& folding);

}  // namespace tenrec
