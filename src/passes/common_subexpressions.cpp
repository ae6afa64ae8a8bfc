#include "passes/common_subexpressions.h"

#include <string>
#include <unordered_map>

#include "graph/node_key.h"
#include "passes/dead_code.h"

namespace tenrec {

void merge_common_subexpressions(Graph& graph) {
  std::unordered_map<std::string, size_t> first_ids;
  const auto add_address = [](NodeKey& key, const Value& input) { key.add_address(&input); };
  for (Node& node : graph.nodes()) {
    // Shape arithmetic is told by its result, since each layer of a model works out the same sizes from its own
    // tensors.
    const NodeKey key = node.output()->contents ? NodeKey(*node.output()) : NodeKey(node, add_address);
    if (key.bytes.empty() || node.has_control_edges()) continue;
    size_t& first_id = first_ids.try_emplace(key.bytes, node.id()).first->second;
    if (graph.node_with_id(first_id).is_removed()) first_id = node.id();
    const Node& first = graph.node_with_id(first_id);
    if (&first == &node) continue;
    for (size_t slot = 0; slot < node.outputs().size(); ++slot)
      graph.replace_uses(*node.output(slot), *first.output(slot));
    remove_if_dead(node);
  }
}

}  // namespace tenrec
