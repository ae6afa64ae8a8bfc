#pragma once

#include <string>

#include "editing/transaction.h"

// The edits that users make to a node's attributes and subgraphs. Each throws `invalid-graph`, with the names involved.
namespace tenrec {

void set_attribute(Transaction& edit, Scope& scope, Node& node, const Attribute& attribute);
// The node gets a copy of `source`, which may be of another document if it reads no outer values.
void set_subgraph(Transaction& edit, Scope& scope, Node& node, const std::string& name, const Scope& source);
// An attribute or a subgraph. False if it has none of that name.
bool remove_attribute(Transaction& edit, Scope& scope, Node& node, const std::string& name);

}  // namespace tenrec
