#include "editing/node_edits.h"

#include <algorithm>

#include "base/error.h"
#include "base/key_table.h"
#include "base/limits.h"
#include "editing/copy.h"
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
      " activation_alpha activation_beta alpha base_values beta bias class_weights clip coefficients cubic_coeff_a"
      " default_float epsilon extrapolation_value gamma height_scale high imputed_value_floats intercepts kernel_params"
      " keys_floats lambd low max mean min momentum nodes_hitrates nodes_values offset prob_a prob_b ratio"
      " replaced_value_float rho scale scales seed softcap spatial_scale support_vectors target_weights threshold"
      " value_float value_floats values_floats weights width_scale ";
  return kNames.contains(text(" {} ", name)) && (name != "seed" || !node.is("Dropout")) &&
         (node.domain.empty() || node.domain == "ai.onnx.ml") &&
         find_importer(node.domain, node.op, node.version) != nullptr;
}

ControlEdge* find_control_edge(const Node& from, const Node& to) {
  for (ControlEdge& edge : to.control_predecessors()) {
    if (edge.from == &from) return &edge;
  }
  return nullptr;
}

}  // namespace

int64_t import_domain(Transaction& edit, const std::string& domain, int64_t version) {
  if (const int64_t imported = edit.document.opset(domain); imported != 0) return imported;
  std::vector<Opset>& opsets = edit.document.model->metadata.opsets;
  opsets.push_back({domain, version});
  edit.on_failure([&opsets] { opsets.pop_back(); });
  return version;
}

void check_opsets(Transaction& edit, const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (const int64_t version = import_domain(edit, node.domain, node.version); version != node.version) {
      fail(ErrorCode::InvalidGraph, "node \"{}\" is of opset {} of {}, but the graph has opset {}", node.name(),
           node.version, node.domain.empty() ? "ONNX" : node.domain, version);
    }
    for (const Subgraph& subgraph : node.subgraphs) check_opsets(edit, *subgraph.graph);
  }
}

Node& add_node(Transaction& edit, Scope& scope, const NodeRecipe& recipe) {
  Values outputs;
  for (const std::optional<std::string>& name : recipe.outputs)
    outputs.push_back(name ? &edit.add_value(scope, *name, recipe.op + "_output") : nullptr);
  Node& node = edit.add_node(scope, recipe.op, recipe.name, recipe.inputs, outputs);
  node.domain = recipe.domain;
  node.version = import_domain(edit, recipe.domain, recipe.version);
  node.attributes = recipe.attributes;
  return node;
}

void refuse_unknown_standard_operator(const Transaction& edit, const Node& node) {
  if (!node.domain.empty() || find_importer({}, node.op, node.version) != nullptr ||
      ImportSession(*edit.document.model).find_function(node) != nullptr)
    return;
  fail(ErrorCode::Unsupported, "Tenrec has no operator \"{}\" in opset {}. To add it all the same, give its `types`",
       node.op, node.version);
}

void remove_all(Transaction& edit, Scope& scope, std::span<Node* const> nodes, const Values& values) {
  KeyTable doomed(nodes.size());
  for (const Node* node : nodes) doomed.at(static_cast<int64_t>(node->id())) = 0;
  const auto check_unread = [&](const Value& value, const char* kind, const std::string& name) {
    for (const Use& use : value.uses()) {
      if (use.node != nullptr && doomed.find(static_cast<int64_t>(use.node->id())) != KeyTable::kAbsent) continue;
      fail(ErrorCode::InvalidGraph, "{} \"{}\" can't be removed while \"{}\" is {}", kind, name, value.name(),
           use.node == nullptr ? "an output of the graph" : text("read by node \"{}\"", use.node->name()));
    }
  };
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (output != nullptr) check_unread(*output, "node", node->name());
    }
  }
  for (const Value* value : values) {
    const Node* keeper = value->initializer.is_none() && value->producer() == nullptr ? scope.owner : value->producer();
    if (keeper != nullptr)
      fail(ErrorCode::InvalidGraph, "value \"{}\" can only be removed with node \"{}\"", value->name(), keeper->name());
    check_unread(*value, "value", value->name());
  }
  edit.touch_owner(scope);
  edit.on_success([&scope, values, nodes = SmallVector<Node*>(nodes)] {
    for (Node* node : nodes) {
      for (size_t slot = 0; slot < node->input_count(); ++slot) node->set_input(slot, nullptr);
    }
    for (Node* node : nodes) {
      if (node->is_removed()) continue;
      scope.forget_subgraphs(*node);
      scope.graph.remove(*node);
    }
    for (Value* value : values) {
      if (value->kind() != Value::Kind::Undefined) scope.graph.remove(*value);
    }
  });
}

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

void add_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to) {
  edit.order(scope, from, to);
  if (find_control_edge(from, to) != nullptr) return;
  edit.on_failure([&scope, &edge = scope.graph.add_control_edge(from, to)] { scope.graph.remove(edge); });
}

bool remove_control_edge(Transaction& edit, Scope& scope, Node& from, Node& to) {
  ControlEdge* edge = find_control_edge(from, to);
  if (edge != nullptr) edit.on_success([&scope, edge] { scope.graph.remove(*edge); });
  return edge != nullptr;
}

}  // namespace tenrec
