#include "editing/optimize/rewrites.h"
#include "graph/node_key.h"

namespace tenrec {

bool CommonSubexpressions::merge(Rewriter& rewriter, Node& node) {
  const auto key_of = [](const Node& of) {
    NodeKey key(of, [](NodeKey& parts, const Value& input) { parts.add_address(&input); });
    for (const Value* output : of.outputs()) {
      if (output == nullptr) return std::string();
    }
    return key.bytes;
  };
  const std::string key = key_of(node);
  if (key.empty()) return false;
  size_t& first_id = first_ids_.try_emplace(key, node.id()).first->second;
  const Node& first = rewriter.graph.node_with_id(first_id);
  // The first may have taken in a neighbour since.
  if (&first == &node || rewriter.is_gone(first) || key_of(first) != key) {
    first_id = node.id();
    return false;
  }
  if (node.is("Identity")) return false;
  rewriter.replace(node, first.outputs(), kCommonSubexpressions);
  return true;
}

}  // namespace tenrec
