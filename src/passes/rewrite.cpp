#include "passes/rewrite.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "passes/dead_code.h"

namespace tenrec {
namespace {

bool is_self_contained(const Bindings& match, bool may_share) {
  for (const Node* node : match.nodes) {
    if (node->has_control_edges()) return false;
    if (node == match.nodes[0] || may_share) continue;
    for (const Value* output : node->outputs()) {
      for (const Use& use : output->uses()) {
        if (!match.nodes.contains(use.node)) return false;
      }
    }
  }
  return true;
}

// A constant with one element can still raise the rank, by broadcasting.
bool has_plain_scalars(const Bindings& match) {
  for (const Node* node : match.nodes) {
    for (const Value* input : node->inputs()) {
      if (input != nullptr && input->is_constant() && input->initializer.count() == 1 && input->rank() > 0)
        return false;
    }
  }
  return true;
}

bool can_stand_for(const Value& replacement, const Value& old, const Bindings& match) {
  if (replacement.element() != old.element()) return false;
  if (!old.has_rank() || !replacement.has_rank()) return has_plain_scalars(match);
  return !conflicts(old.dims(), replacement.dims());
}

// A core operator may refuse operands that the matched nodes took, such as floats of two widths. The match then stays.
Value* replacement_for(const Rule& rule, Match& match) {
  try {
    return rule.rewrite(match);
  } catch (const Error& error) {
    if (error.code == ErrorCode::OutOfMemory) throw;
    return nullptr;
  }
}

bool try_rule(const Rule& rule, Node& root, const Folding& folding, const Bindings& bindings) {
  if (!is_self_contained(bindings, (rule.flags & Rule::kShared) != 0)) return false;
  const Node* const earlier = root.link.previous;
  const size_t first_new_value = root.graph().value_id_limit();
  Match match(root, folding, bindings);
  Value* const replacement = replacement_for(rule, match);
  const bool accepted = replacement != nullptr && can_stand_for(*replacement, *root.output(), bindings);
  Graph& graph = root.graph();
  if (accepted) {
    if (replacement->id() >= first_new_value) {
      replace_value(*root.output(), *replacement);
    } else {
      graph.replace_uses(*root.output(), *replacement);
    }
    remove_if_dead(root);
  } else {
    while (root.link.previous != earlier) graph.remove(*root.link.previous);
  }
  // Weights that were folded on the way to the result must not pile up.
  for (size_t id = first_new_value; id < graph.value_id_limit(); ++id) free_if_unused(graph.value_with_id(id));
  return accepted;
}

}  // namespace

Expr Match::operator[](std::string_view name) {
  const Bindings::Entry* entry = bindings_.find(name);
  return expr(entry == nullptr ? nullptr : entry->value);
}

Expr Match::rebuild(const Node& original, const Values& inputs) {
  return rebuild(original, inputs, original.parameters);
}

Expr Match::rebuild(const Node& original, const Values& inputs, const OpParametersView& parameters) {
  origin = original.origin;
  return expr(emit_all_like(original, inputs, parameters)[0]);
}

void replace_value(Value& old, Value& replacement) {
  if (old.has_rank() && !replacement.is_constant()) replacement.type = old.type;
  old.graph().replace_uses(old, replacement);
}

void apply_rules(Graph& graph, const Folding& folding, std::initializer_list<std::span<const Rule>> rule_sets) {
  std::vector<std::pair<const Rule*, Pattern>> rules;
  for (const std::span<const Rule> set : rule_sets) {
    for (const Rule& rule : set) rules.emplace_back(&rule, Pattern(rule.pattern));
  }
  const auto rewrite = [&](Node& root) {
    if (root.outputs().size() != 1 || root.output()->uses().empty() ||
        root.output()->type.container != Container::Tensor)
      return;
    for (const auto& [rule, pattern] : rules) {
      if ((rule->flags & Rule::kAnyType) == 0 && !is_stored_as_float32(root.output()->element())) continue;
      if (pattern.match(root, [&](const Bindings& bindings) { return try_rule(*rule, root, folding, bindings); }))
        return;
    }
  };
  for (Node& node : graph.nodes()) {
    size_t next = graph.node_id_limit();
    rewrite(node);
    for (; next < graph.node_id_limit(); ++next) {
      if (!graph.node_with_id(next).is_removed()) rewrite(graph.node_with_id(next));
    }
  }
}

}  // namespace tenrec
