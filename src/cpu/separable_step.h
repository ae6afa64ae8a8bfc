#pragma once

#include <vector>

#include "graph/step_context.h"
#include "kernels/sampling/separable_filter.h"

namespace tenrec {

// The step that filters input 0 into output 0. `axes` has a table for each axis, and an empty one leaves its axis as it
// is. An output without taps is `fill`.
Step separable_step(StepContext& context, kernels::Combine combine, std::vector<kernels::FilterAxis> axes, double fill);

}  // namespace tenrec
