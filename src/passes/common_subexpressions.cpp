#include "passes/common_subexpressions.h"

#include <string>
#include <unordered_map>

#include "graph/operator.h"
#include "passes/dead_code.h"

namespace tenrec {
namespace {

constexpr size_t kLargestCompared = 256;  // In bytes.

// With its length first, so that no two lists of parts make the same key.
void append_part(std::string& key, const void* bytes, size_t length) {
  key.append(reinterpret_cast<const char*>(&length), sizeof length);
  if (length > 0) key.append(static_cast<const char*>(bytes), length);
}

template <class Range>
void append_part(std::string& key, const Range& items) {
  append_part(key, items.data(), items.size() * sizeof(*items.data()));
}

// Empty for a node that must stay as it is.
std::string key_of(const Node& node) {
  if (node.definition->has(OpDef::kImpure) || !node.subgraphs.empty() || node.has_control_edges()) return {};
  std::string key;
  append_part(key, node.op);
  append_part(key, Ints{std::ssize(node.outputs()), std::ssize(node.inputs())});
  for (Value* input : node.inputs()) {
    if (input == nullptr || !input->is_constant() || input->initializer.bytes() > kLargestCompared) {
      append_part(key, static_cast<const void*>(&input), sizeof(Value*));
      continue;
    }
    append_part(key, name_of(input->element()));
    append_part(key, input->data().shape());
    append_part(key, input->data().data(), input->data().bytes());
  }
  for (const Attribute& attribute : node.attributes) {
    if (attribute.kind == Attribute::Kind::Tensor) return {};
    append_part(key, attribute.name);
    append_part(key, attribute.ints);
    append_part(key, attribute.floats);
    for (const std::string& string : attribute.strings) append_part(key, string);
  }
  return key;
}

}  // namespace

void merge_common_subexpressions(Graph& graph) {
  std::unordered_map<std::string, size_t> first_ids;
  for (Node& node : graph.nodes()) {
    const std::string key = key_of(node);
    if (key.empty()) continue;
    const Node& first = graph.node_with_id(first_ids.try_emplace(key, node.id()).first->second);
    if (&first == &node || first.is_removed()) continue;
    for (size_t slot = 0; slot < node.outputs().size(); ++slot)
      graph.replace_uses(*node.output(slot), *first.output(slot));
    remove_if_dead(node);
  }
}

}  // namespace tenrec
