#pragma once

#include <array>
#include <cstdint>

#include "editing/document.h"

namespace tenrec {

// web/graph/optimization.ts names them in this order.
enum Count : uint8_t {
  kNodesBefore,
  kNodesAfter,
  kConstantNodes,
  kFoldedConstants,
  kFoldedShapes,
  kNoOps,
  kMergedTransposes,
  kMergedReshapes,
  kCommonSubexpressions,
  kFoldedIntoWeights,
  kInlinedBranches,
  kDeadNodes,
  kUnusedConstants,
  kCountLimit,
};
using OptimizationReport = std::array<size_t, kCountLimit>;

// Makes the rewrites that leave plain ONNX of the model's opset. It throws only if memory runs out or a file can't be
// read, and then changes nothing.
OptimizationReport optimize(Document& document);

}  // namespace tenrec
