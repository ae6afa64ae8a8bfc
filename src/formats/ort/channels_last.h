#pragma once

#include <string_view>

#include "graph/graph.h"

namespace tenrec::ort {

constexpr std::string_view kNhwcDomain = "com.ms.internal.nhwc";
// Of these, only the first input and the output are channels-last.
constexpr std::string_view kNhwcOperators[] = {
    "AveragePool",   "BatchNormalization",    "Conv", "ConvTranspose", "DepthToSpace", "GlobalAveragePool",
    "GlobalMaxPool", "InstanceNormalization", "LRN",  "MaxPool",       "QLinearConv",  "SpaceToDepth",
};
// In Microsoft's own domain.
constexpr std::string_view kNhwcConvolutions[] = {"NhwcConv", "NhwcFusedConv"};

// Spells the NHWC operators that only some builds of ONNX Runtime have as ordinary ones between transposes, which the
// engine's layout pass cancels. NhwcMaxPool and the quantised operators' `channels_last` run everywhere, and stay.
void undo_channels_last(Graph& graph);

}  // namespace tenrec::ort
