#include "onnx/import/branches.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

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
      branches.push_back(failing_branch(name, node.captures(), node.output_count(), error));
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
