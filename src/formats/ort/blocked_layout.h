#pragma once

#include <span>

#include "formats/ort/block_size.h"

namespace tenrec::ort {

// Of `kBlockedDomain`.
constexpr std::string_view kBlockedOperators[] = {
    "AveragePool", "Conv", "GlobalAveragePool", "GlobalMaxPool", "MaxPool", "ReorderInput", "ReorderOutput", "Upsample",
};

// On x86, ONNX Runtime's optimiser can save convolutions in its NCHWc layout, whose channels are padded to blocks of
// the processor's vector width. This makes them ordinary operators on the padded channels, for any processor.
// `graphs` are all of one model's, with their nodes in order, and `opset` is that of ONNX's own domain.
void undo_blocked_layout(std::span<Graph* const> graphs, int64_t opset);

}  // namespace tenrec::ort
