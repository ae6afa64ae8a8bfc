#include "editing/captures.h"

#include <algorithm>

namespace tenrec {

size_t capture_slot(const Node& node, size_t place) { return node.input_count() - node.capture_count + place; }

Values own_inputs_of(const Node& node) { return Values(node.inputs().slice(0, capture_slot(node, 0))); }
Values captures_of(const Node& node) { return Values(node.inputs().slice(capture_slot(node, 0))); }

size_t capture(Node& node, Value& value) {
  const Values captures = captures_of(node);
  const size_t place = std::find(captures.begin(), captures.end(), &value) - captures.begin();
  if (place < node.capture_count) return place;
  node.set_input(node.input_count(), &value);
  for (const Subgraph& subgraph : node.subgraphs) subgraph.graph->add_input(value.type).contents = value.contents;
  return node.capture_count++;
}

Value& stand_in(const Node& node, const Graph& subgraph, size_t place) {
  return *subgraph.inputs()[subgraph.inputs().size() - node.capture_count + place];
}

bool is_capture_read(const Node& node, size_t place) {
  return std::any_of(node.subgraphs.begin(), node.subgraphs.end(),
                     [&](const Subgraph& subgraph) { return !stand_in(node, *subgraph.graph, place).uses().empty(); });
}

void drop_unused_captures(Node& node) {
  for (size_t place = node.capture_count; place-- > 0;) {
    if (is_capture_read(node, place)) continue;
    for (const Subgraph& subgraph : node.subgraphs) subgraph.graph->remove(stand_in(node, *subgraph.graph, place));
    Values inputs = node.inputs();
    inputs.erase(capture_slot(node, place));
    node.set_inputs(inputs);
    --node.capture_count;
  }
}

}  // namespace tenrec
