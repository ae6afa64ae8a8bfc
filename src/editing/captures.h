#pragma once

#include "graph/graph.h"

// The values that a node's subgraphs read from outside. They are the node's last inputs, and each subgraph has a
// *stand-in* for each, among its own last inputs. A *place* counts from the first capture.
namespace tenrec {

Values own_inputs_of(const Node& node);
Values captures_of(const Node& node);
size_t capture_slot(const Node& node, size_t place);
// Makes all subgraphs of a node capture a value of the node's graph, unless they do. Returns its place.
size_t capture(Node& node, Value& value);
Value& stand_in(const Node& node, const Graph& subgraph, size_t place);
bool is_capture_read(const Node& node, size_t place);
void drop_unused_captures(Node& node);

}  // namespace tenrec
