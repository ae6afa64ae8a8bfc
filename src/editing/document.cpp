#include "editing/document.h"

#include <algorithm>

#include "base/error.h"
#include "editing/captures.h"
#include "editing/inference.h"

namespace tenrec {

Document::Document(std::unique_ptr<OnnxModel> source) : model(std::move(source)) {
  scopes_.push_back(std::make_unique<Scope>(0, model->graph, nullptr, nullptr));
  infer_all(main(), true);
}

Scope& Document::scope(size_t id) const {
  if (is_gone(id)) fail(ErrorCode::InvalidGraph, "the subgraph has been removed from its model");
  return *scopes_[id];
}

Scope& Document::add_draft(Scope& parent) {
  return *scopes_.emplace_back(std::make_unique<Scope>(scopes_.size(), std::make_unique<Graph>(), parent));
}

Scope& Document::scope_of(Scope& parent, Node& owner, Graph& subgraph) {
  Scope*& child = parent.child_for(subgraph);
  if (child == nullptr)
    child = scopes_.emplace_back(std::make_unique<Scope>(scopes_.size(), subgraph, &parent, &owner)).get();
  return *child;
}

int64_t Document::opset(std::string_view domain) const {
  for (const Opset& opset : model->metadata.opsets) {
    if (opset.domain == domain) return opset.version;
  }
  return 0;
}

void Document::infer_subgraphs(Scope& scope, Node& node, bool trusts_declarations) {
  for (const Subgraph& subgraph : node.subgraphs) {
    Scope& inner = scope_of(scope, node, *subgraph.graph);
    for (size_t place = 0; place < node.capture_count; ++place) {
      const Value& outer = *node.input(capture_slot(node, place));
      set_facts(inner, stand_in(node, inner.graph, place), {outer.type, outer.contents, scope.known_elements(outer)});
    }
    infer_all(inner, trusts_declarations);
  }
}

void Document::catch_up() {
  for (; !is_torn && !stale.empty(); stale.pop_back()) {
    const auto [scope, node] = stale.back();
    if (!scope->is_gone() && !node->is_removed()) infer_subgraphs(*scope, *node, false);
  }
}

void Document::infer_all(Scope& scope, bool trusts_declarations) {
  for (Node& node : scope.graph.nodes()) infer(scope, node, trusts_declarations);
}

void Document::infer(Scope& scope, Node& node, bool trusts_declarations) {
  std::optional<std::vector<Facts>> facts;
  try {
    facts = infer_outputs(*model, scope, node);
    scope.is_unchecked(node) = 0;
  } catch (const Error& error) {
    if (error.code == ErrorCode::OutOfMemory) throw;
    scope.is_unchecked(node) = 1;
  }
  for (size_t slot = 0; slot < node.outputs().size(); ++slot) {
    Value* output = node.output(slot);
    if (output == nullptr) continue;
    Facts known = facts ? (*facts)[slot] : Facts{output->type};
    // What a file declares for inner values is often stale, so it counts only where nothing can be inferred.
    if (trusts_declarations && !known.contents && is_output(*output))
      known.type = with_declared(known.type, output->type, true);
    set_facts(scope, *output, known);
  }
  infer_subgraphs(scope, node, trusts_declarations);
}

}  // namespace tenrec
