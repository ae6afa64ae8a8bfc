#include "onnx/import/branches.h"

namespace tenrec {
namespace {

constexpr size_t kHighestRankTried = 8;

bool is_captured(const Value* input) { return input != nullptr && !input->is_constant(); }

Subgraph branch_for_rank(const Values& inputs, size_t slot, size_t rank, BranchImporter import) {
  auto graph = std::make_unique<Graph>();
  const Dims dims = unknown_dims(rank);
  Values inner;
  for (const Value* input : inputs) {
    if (!is_captured(input)) {
      inner.push_back(input == nullptr ? nullptr : &graph->add_constant(input->initializer));
      continue;
    }
    inner.push_back(&graph->add_input(input->type));
    if (input == inputs[slot]) inner.back()->type.dims = dims;
  }
  for (Value* output : import(*graph, inner)) graph->add_output(*output);
  return {text("rank {}", rank), std::move(graph)};
}

}  // namespace

Subgraph failing_branch(const std::string& name, const Values& captures, size_t output_count, const Error& error) {
  auto graph = std::make_unique<Graph>();
  for (const Value* capture : captures) graph->add_input(capture->type);
  const Attributes attributes{{"message", error.message}, {"node", error.node}};
  for (Value* output : Builder(*graph).emit_all("Fail", {}, attributes, output_count)) graph->add_output(*output);
  return {name, std::move(graph)};
}

Values branch_on_rank(Builder& builder, const Values& inputs, size_t slot, size_t output_count, BranchImporter import) {
  Values captures;
  for (Value* input : inputs) {
    if (is_captured(input)) captures.push_back(input);
  }
  std::vector<Subgraph> branches;
  size_t failures = 0;
  for (size_t rank = 0; rank <= kHighestRankTried; ++rank) {
    try {
      branches.push_back(branch_for_rank(inputs, slot, rank, import));
    } catch (Error& error) {
      const bool depends_on_rank = error.code == ErrorCode::InvalidModel || error.code == ErrorCode::Unsupported;
      if (!depends_on_rank || ++failures > kHighestRankTried) throw;
      builder.origin.blame(error);
      branches.push_back(failing_branch(text("rank {}", rank), captures, output_count, error));
    }
  }
  return builder.emit_with_subgraphs("ByRank", {inputs[slot]}, captures, {}, output_count, std::move(branches));
}

}  // namespace tenrec
