#include "passes/common_subexpressions.h"

#include <string>
#include <unordered_map>

#include "base/text.h"
#include "graph/node_key.h"
#include "passes/dead_code.h"

namespace tenrec {

void merge_common_subexpressions(Graph& graph) {
  std::unordered_map<std::string, size_t> first_ids;
  const auto add_address = [](NodeKey& key, const Value& input) { key.add_address(&input); };
  for (Node& node : graph.nodes()) {
    // Shape arithmetic is told by its result, since each layer of a model works out the same sizes from its own
    // tensors.
    const std::optional<Dims>& contents = node.output()->contents;
    std::string key = contents ? text("{} {}", node.output()->type, *contents) : NodeKey(node, add_address).bytes;
    if (key.empty() || node.has_control_edges()) continue;
    const auto first_with_key = [&]() -> const Node& {
      return graph.node_with_id(first_ids.try_emplace(key, node.id()).first->second);
    };
    // Symbols that differ may have one name.
    while (first_with_key().is_removed() || (contents && first_with_key().output()->contents != contents)) key += '\'';
    const Node& first = first_with_key();
    if (&first == &node) continue;
    for (size_t slot = 0; slot < node.outputs().size(); ++slot)
      graph.replace_uses(*node.output(slot), *first.output(slot));
    remove_if_dead(node);
  }
}

}  // namespace tenrec
