#include "formats/ort/channels_last.h"

#include <algorithm>

#include "formats/ort/rewriting.h"
#include "onnx/import/importer_table.h"
#include "tensor/shape.h"

namespace tenrec::ort {
namespace {

constexpr size_t kResidual = 3;

// 0 if nothing tells.
size_t rank_of(const Node& node) {
  if (node.attributes.has("kernel_shape")) return node.attributes.ints("kernel_shape").size() + 2;
  for (const Value* value : {node.input(0), node.output(), node.op.contains("Conv") ? node.input(1) : nullptr}) {
    if (value != nullptr && value->has_rank() && value->rank() > 2) return value->rank();
  }
  return 0;
}

void undo(Node& node, std::string_view op, size_t rank) {
  const auto channels_first = [&](Value& value) {
    return emit_before(node, "Transpose", {&value}, {{"perm", to_channels_first(rank)}});
  };
  Values inputs = node.inputs_with(0, channels_first(required_input(node, 0)));
  // Unlike the others, its weights are channels-last too.
  if (node.is("NhwcConv")) inputs[1] = channels_first(required_input(node, 1));
  const bool has_residual = op == "Conv" && node.input(kResidual) != nullptr;
  if (has_residual) inputs[kResidual] = channels_first(*inputs[kResidual]);
  const bool is_fused = op == "Conv" && (has_residual || node.attributes.has("activation"));
  Value* result =
      emit_before(node, is_fused ? "FusedConv" : op, inputs, node.attributes, is_fused ? kMicrosoftDomain : "");
  become(node, "Transpose", {result}, {{"perm", to_channels_last(rank)}});
}

}  // namespace

void undo_channels_last(Graph& graph) {
  for (Node& node : graph.nodes()) {
    const bool is_conv = node.domain == kMicrosoftDomain && std::ranges::contains(kNhwcConvolutions, node.op);
    const bool is_plain = node.domain == kNhwcDomain && std::ranges::contains(kNhwcOperators, node.op);
    if ((!is_conv && !is_plain) || node.outputs().size() != 1) continue;
    // What is left is reported with the other unknown operators.
    if (const size_t rank = rank_of(node); rank > 2) undo(node, is_conv ? "Conv" : std::string(node.op), rank);
  }
}

}  // namespace tenrec::ort
