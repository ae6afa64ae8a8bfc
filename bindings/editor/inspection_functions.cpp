// The functions of the Graph API that look at a model.
#include "base/buffer.h"
#include "bindings/attributes.h"
#include "bindings/editor/editor.h"
#include "editing/captures.h"
#include "graph/census.h"
#include "graph/printer.h"
#include "graph/verifier.h"

namespace tenrec::bindings {
namespace {

val is_torn(Editor& editor, const val&) { return val(editor.document != nullptr && editor.document->is_torn); }

// Of all documents. A value, with its node and their names, takes about a kilobyte.
val bytes_in_use(Editor&, const val&) { return val(Buffer::total_bytes() + (count_all_values() << 10)); }

val metadata(Editor& editor, const val&) { return to_js(editor.document->model->metadata); }

val nodes(Editor& editor, const val& arguments) {
  const Scope& scope = editor.scope(arguments[0]);
  return array_of(scope.graph.nodes(), [&](const Node& node) { return handle_of(scope, &node); });
}

val inputs(Editor& editor, const val& arguments) {
  Scope& scope = editor.scope(arguments[0]);
  Values fed;
  for (Value* input : scope.own_inputs()) {
    if (input->initializer.is_none()) fed.push_back(input);
  }
  return handles_of(scope, fed);
}

val outputs(Editor& editor, const val& arguments) {
  Scope& scope = editor.scope(arguments[0]);
  return handles_of(scope, scope.graph.outputs());
}

val constants(Editor& editor, const val& arguments) {
  Scope& scope = editor.scope(arguments[0]);
  Values found;
  for (size_t id = 0; id < scope.graph.value_id_limit(); ++id) {
    if (!scope.graph.value_with_id(id).initializer.is_none()) found.push_back(&scope.graph.value_with_id(id));
  }
  return handles_of(scope, found);
}

val find_node(Editor& editor, const val& arguments) {
  const Scope& scope = editor.scope(arguments[0]);
  return handle_of(scope, scope.graph.find_node(arguments[1].as<std::string>()));
}

val find_value(Editor& editor, const val& arguments) {
  for (Scope* scope = &editor.scope(arguments[0]); scope != nullptr; scope = scope->parent) {
    if (Value* value = scope->graph.find_value(arguments[1].as<std::string>())) return handle_of(*scope, value);
  }
  return val::null();
}

val has_name(Editor& editor, const val& arguments) {
  return val(editor.scope(arguments[0]).graph.names.has(arguments[1].as<std::string>()));
}

val print(Editor& editor, const val& arguments) { return val(to_string(editor.scope(arguments[0]).graph)); }

val check(Editor& editor, const val& arguments) {
  verify(editor.scope(arguments[0]).graph);
  return {};
}

val node_identity(Editor& editor, const val& arguments) { return to_js(editor.node(arguments[0])); }

val node_inputs(Editor& editor, const val& arguments) {
  const Node& node = editor.node(arguments[0]);
  return handles_of(editor.scope_of(arguments[0]), own_inputs_of(node));
}

val node_captures(Editor& editor, const val& arguments) {
  const Node& node = editor.node(arguments[0]);
  return handles_of(editor.scope_of(arguments[0]), captures_of(node));
}

val node_outputs(Editor& editor, const val& arguments) {
  return handles_of(editor.scope_of(arguments[0]), editor.node(arguments[0]).outputs());
}

val control_neighbours(Editor& editor, const val& arguments) {
  const Scope& scope = editor.scope_of(arguments[0]);
  const Node& node = editor.node(arguments[0]);
  if (arguments[1].isTrue())
    return array_of(node.control_successors(), [&](const ControlEdge& edge) { return handle_of(scope, edge.to); });
  return array_of(node.control_predecessors(), [&](const ControlEdge& edge) { return handle_of(scope, edge.from); });
}

val attribute_names(Editor& editor, const val& arguments) {
  const Node& node = editor.node(arguments[0]);
  const val names = array_of(node.attributes, [](const Attribute& attribute) { return val(attribute.name); });
  return names.call<val>("concat",
                         array_of(node.subgraphs, [](const Subgraph& subgraph) { return val(subgraph.name); }));
}

// A subgraph is the id of its scope.
val attribute(Editor& editor, const val& arguments) {
  Node& node = editor.node(arguments[0]);
  const auto name = arguments[1].as<std::string>();
  for (const Subgraph& subgraph : node.subgraphs) {
    if (subgraph.name == name)
      return val(editor.document->scope_of(editor.scope_of(arguments[0]), node, *subgraph.graph).id);
  }
  return node.attributes.has(name) ? to_js(*node.attributes.find(name)) : val();
}

val is_supported(Editor& editor, const val& arguments) {
  return val(ImportSession(*editor.document->model).knows(editor.node(arguments[0])));
}

val is_removed(Editor& editor, const val& arguments) {
  return val(editor.is_removed(arguments[0], arguments[1].isTrue()));
}

val value_info(Editor& editor, const val& arguments) {
  const Value& value = *editor.value(arguments[0]);
  val info = to_js(value.type);
  info.set("name", value.name());
  info.set("kind", val(value.producer() != nullptr ? "computed" : value.initializer.is_none() ? "input" : "constant"));
  info.set("producer", handle_of(editor.scope_of(arguments[0]), value.producer()));
  return info;
}

// In the order in which they run, and one that reads the value twice is there twice.
val consumers(Editor& editor, const val& arguments) {
  const Scope& scope = editor.scope_of(arguments[0]);
  SmallVector<Node*> readers;
  for (const Use& use : editor.value(arguments[0])->uses()) {
    if (use.node != nullptr) readers.push_back(use.node);
  }
  scope.order.sort(readers);
  return array_of(readers, [&](const Node* node) { return handle_of(scope, node); });
}

val elements(Editor& editor, const val& arguments) {
  const Tensor& known = editor.scope_of(arguments[0]).known_elements(*editor.value(arguments[0]));
  return known.is_none() || known.container() != Container::Tensor ? val() : copy_to_js(known);
}

constexpr EditorFunction kFunctions[] = {
    {"isTorn", is_torn},
    {"bytesInUse", bytes_in_use},
    {"metadata", metadata},
    {"nodes", nodes},
    {"inputs", inputs},
    {"outputs", outputs},
    {"constants", constants},
    {"findNode", find_node},
    {"findValue", find_value},
    {"hasName", has_name},
    {"print", print},
    {"verify", check},
    {"nodeIdentity", node_identity},
    {"nodeInputs", node_inputs},
    {"nodeCaptures", node_captures},
    {"nodeOutputs", node_outputs},
    {"controlNeighbours", control_neighbours},
    {"attributeNames", attribute_names},
    {"attribute", attribute},
    {"isSupported", is_supported},
    {"isRemoved", is_removed},
    {"valueInfo", value_info},
    {"consumers", consumers},
    {"elements", elements},
};

}  // namespace

std::span<const EditorFunction> inspection_functions() { return kFunctions; }

}  // namespace tenrec::bindings
