#include "passes/common_subexpressions.h"

#include <string>
#include <unordered_map>

#include "graph/node_key.h"
#include "passes/dead_code.h"

namespace tenrec {

void merge_common_subexpressions(Graph& graph) {
  std::unordered_map<std::string, size_t> first_ids;
  for (Node& node : graph.nodes()) {
    const NodeKey key(node, [](NodeKey& partial, const Value& input) { partial.add_address(&input); });
    if (key.bytes.empty() || node.has_control_edges()) continue;
    const Node& first = graph.node_with_id(first_ids.try_emplace(key.bytes, node.id()).first->second);
    if (&first == &node || first.is_removed()) continue;
    for (size_t slot = 0; slot < node.outputs().size(); ++slot)
      graph.replace_uses(*node.output(slot), *first.output(slot));
    remove_if_dead(node);
  }
}

}  // namespace tenrec
