#pragma once

#include <span>
#include <string>
#include <vector>

#include "editing/transaction.h"

// The edits that users make to nodes. Each throws `invalid-graph`, with the names involved.
namespace tenrec {

struct NodeRecipe {
  std::string op;
  std::string domain{};
  int64_t version = 1;  // For a domain that the model doesn't import yet.
  std::string name{};   // Empty for a fresh one.
  Values inputs{};
  // An empty name asks for a fresh one, and nothing leaves an optional output out.
  std::vector<std::optional<std::string>> outputs{std::string()};
  Attributes attributes{};
};

// Returns the model's opset of the domain, which becomes `version` if it has none.
int64_t import_domain(Transaction& edit, const std::string& domain, int64_t version);
// Refuses a graph whose nodes are of other opsets than the model.
void check_opsets(Transaction& edit, const Graph& graph);

Node& add_node(Transaction& edit, Scope& scope, const NodeRecipe& recipe);
// Throws `unsupported` for an operator of ONNX's own domain that has no importer, which is most often a slip.
void refuse_unknown_standard_operator(const Transaction& edit, const Node& node);
// `values` are inputs and constants. Nothing that stays may read them, or the nodes' outputs. All go only once the
// transaction has succeeded.
void remove_all(Transaction& edit, Scope& scope, std::span<Node* const> nodes, const Values& values = {});
// Removes the nodes that no output needs, and the constants that then have no reader, other than the `spared`.
void remove_unneeded(Transaction& edit, Scope& scope, const Values& spared);

void add_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to);
bool remove_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to);

}  // namespace tenrec
