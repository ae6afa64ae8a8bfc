#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// What a graph in ONNX Runtime's NCHWc layout shows of its blocks.
namespace tenrec::ort {

constexpr std::string_view kBlockedDomain = "com.microsoft.nchwc";

inline bool is_blocked_conv(const Node& node) { return node.domain == kBlockedDomain && node.is("Conv"); }
// Throws `invalid-model` unless it is a constant of float32 with four axes.
const Tensor& blocked_filter(const Node& conv);
// As Conv takes it. Its outputs, and its inputs unless they are fewer than one, must be whole blocks.
Tensor unblocked(const Tensor& filter, size_t block);

// Those of a ReorderInput's image, if the file declares them.
std::optional<int64_t> channels_entering(const Node& reorder);

// By id. Ordinary elementwise operators and Concat pass the layout on.
std::vector<bool> blocked_values(const Graph& graph);

// 8 or 16. A file doesn't record which, so this works it out, or throws `unsupported`.
int64_t find_block_size(std::span<Graph* const> graphs);

}  // namespace tenrec::ort
