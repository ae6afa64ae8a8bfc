#include "onnx/importer_table.h"

namespace tenrec {
namespace {

Subgraph failing_branch(const ImportContext& node, const char* name, const Error& error) {
  auto graph = std::make_unique<Graph>();
  for (const Value* capture : node.captures()) graph->add_input(capture->type);
  const Attributes attributes{{"message", error.message}, {"node", error.node}};
  for (Value* output : Builder(*graph).emit_all("Fail", {}, attributes, node.output_count()))
    graph->add_output(*output);
  return {name, std::move(graph)};
}

// Exporters guard code for one rank or size with an If, so a branch may well not fit the shapes that the model has.
void import_if(ImportContext& node) {
  const Expr condition = node.input(0);
  if (const std::optional<double> known = condition->scalar()) {
    return node.set_outputs(node.inline_subgraph(*known != 0 ? "then_branch" : "else_branch", {}));
  }
  std::vector<Subgraph> branches;
  bool one_failed = false;
  for (const char* name : {"then_branch", "else_branch"}) {
    node.source_subgraph(name);
    try {
      branches.push_back(node.import_subgraph(name, {}));
    } catch (const Error& error) {
      if (error.code != ErrorCode::InvalidModel || one_failed) throw;
      one_failed = true;
      branches.push_back(failing_branch(node, name, error));
    }
  }
  node.set_outputs(
      node.emit_with_subgraphs("If", {condition}, node.captures(), {}, node.output_count(), std::move(branches)));
}

constexpr Importer kImporters[] = {
    {"If", 1, import_if},
};

}  // namespace

std::span<const Importer> control_flow_importers() { return kImporters; }

}  // namespace tenrec
