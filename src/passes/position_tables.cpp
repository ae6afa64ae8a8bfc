#include "passes/position_tables.h"

#include "ops/movement.h"

namespace tenrec {
namespace {

void add_tables(const Graph& graph, PositionTables& tables) {
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) add_tables(*subgraph.graph, tables);
    if (node.is("Slice") && node.input(Slice::kInput)->is_constant())
      tables.sliced_sizes.append(node.input(Slice::kInput)->initializer.shape());
    const Node* test = node.is("If") && node.capture_count == 0 ? produced_by(node.input(0), "Greater") : nullptr;
    if (test == nullptr || !is_integer(test->input(0)->element())) continue;
    const double length = test->input(1)->scalar().value_or(0);
    if (length > 1 && length < INT32_MAX) tables.switch_length = static_cast<int64_t>(length);
  }
}

}  // namespace

PositionTables find_position_tables(const Graph& graph) {
  PositionTables tables;
  add_tables(graph, tables);
  return tables;
}

}  // namespace tenrec
