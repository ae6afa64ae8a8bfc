#include "editing/attribute_edits.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/words.h"
#include "editing/captures.h"
#include "editing/copy.h"
#include "editing/node_edits.h"
#include "onnx/import/importer_table.h"

namespace tenrec {
namespace {

void change_attributes(Transaction& edit, Scope& scope, Node& node) {
  size_t bytes = 0;
  for (const Attribute& each : node.attributes)
    bytes += 8 * (each.ints.size() + each.floats.size()) + 64 * each.strings.size();
  edit.set_aside(bytes);
  edit.on_failure([&node, old = node.attributes] { node.attributes = old; });
  edit.touch(scope, node);
  edit.touch_owner(scope);
}

// It stays alive for as long as the transaction does, in case that fails.
bool remove_subgraph(Transaction& edit, Scope& scope, Node& node, const std::string& name) {
  const auto found = std::find_if(node.subgraphs.begin(), node.subgraphs.end(),
                                  [&](const Subgraph& subgraph) { return subgraph.name == name; });
  if (found == node.subgraphs.end()) return false;
  edit.on_success([&scope, &node, graph = found->graph.get()] {
    scope.forget(*graph);
    drop_unused_captures(node);
  });
  edit.set_aside();
  Function<void()> undo = [&node, place = found - node.subgraphs.begin(), taken = std::move(*found)]() mutable {
    node.subgraphs.insert(node.subgraphs.begin() + place, std::move(taken));
  };
  node.subgraphs.erase(found);
  edit.on_failure(std::move(undo));
  return true;
}

size_t nesting_of(const Graph& graph) {
  size_t deepest = 0;
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.subgraphs) deepest = std::max(deepest, nesting_of(*subgraph.graph));
  }
  return deepest + 1;
}

// Inference finds out most kinds, but not those of attributes that only running reads, or of nodes that it can't infer.
// Any standard operator that has one of these names has floats there.
bool holds_floats(const Node& node, const std::string& name) {
  constexpr std::string_view kNames =
      "activation_alpha activation_beta alpha base_values beta bias class_weights clip coefficients cubic_coeff_a"
      " default_float epsilon extrapolation_value gamma height_scale high imputed_value_floats intercepts kernel_params"
      " keys_floats lambd low max mean min momentum nodes_hitrates nodes_values offset prob_a prob_b ratio"
      " replaced_value_float rho scale scales seed softcap spatial_scale support_vectors target_weights threshold"
      " value_float value_floats values_floats weights width_scale";
  return has_word(kNames, name) && (name != "seed" || !node.is("Dropout")) &&
         (node.domain.empty() || node.domain == "ai.onnx.ml") &&
         find_importer(node.domain, node.op, node.version) != nullptr;
}

}  // namespace

void set_attribute(Transaction& edit, Scope& scope, Node& node, const Attribute& attribute) {
  remove_subgraph(edit, scope, node, attribute.name);
  change_attributes(edit, scope, node);
  // Even an operator that nothing here knows keeps a float a float.
  const Attribute* old = node.attributes.find(attribute.name);
  Attribute::Kind kind = old == nullptr ? attribute.kind : old->kind;
  if (holds_floats(node, attribute.name)) {
    if (kind == Attribute::Kind::Int) kind = Attribute::Kind::Float;
    if (kind == Attribute::Kind::Ints) kind = Attribute::Kind::Floats;
  }
  node.attributes.set(converted(attribute, kind).value_or(attribute));
}

void set_subgraph(Transaction& edit, Scope& scope, Node& node, const std::string& name, const Scope& source) {
  size_t depth = nesting_of(source.graph);
  for (const Scope* outer = scope.parent; outer != nullptr; outer = outer->parent) ++depth;
  if (depth > kMaxNesting) fail(ErrorCode::Limit, "subgraphs are nested more than {} deep", kMaxNesting);
  check_opsets(edit, source.graph);
  std::unique_ptr<Graph> copy = copy_graph(source.graph);
  const size_t own_count = source.own_inputs().size();
  const Values old_stand_ins(copy->inputs().slice(own_count));

  edit.on_failure([&node] { drop_unused_captures(node); });
  SmallVector<size_t> places;
  for (Value* inner : source.graph.inputs().slice(own_count)) {
    Value& outer = edit.reach(scope, source.original(*inner));
    if (outer.producer() != nullptr) edit.order(scope, *outer.producer(), node);
    places.push_back(capture(node, outer));
  }
  for (size_t place = 0; place < node.capture_count; ++place) copy->add_input({});
  for (size_t index = 0; index < places.size(); ++index) {
    copy->replace_uses(*old_stand_ins[index], stand_in(node, *copy, places[index]));
    copy->remove(*old_stand_ins[index]);
  }

  remove_subgraph(edit, scope, node, name);
  change_attributes(edit, scope, node);
  node.attributes.remove(name);
  node.subgraphs.push_back({name, std::move(copy)});
  edit.on_failure([&scope, &node] {
    scope.forget(*node.subgraphs.back().graph);
    node.subgraphs.pop_back();
  });
}

bool remove_attribute(Transaction& edit, Scope& scope, Node& node, const std::string& name) {
  if (!remove_subgraph(edit, scope, node, name) && !node.attributes.has(name)) return false;
  change_attributes(edit, scope, node);
  node.attributes.remove(name);
  return true;
}

}  // namespace tenrec
