// The functions of the Graph API that make one edit.
#include "bindings/attributes.h"
#include "bindings/editor/editor.h"
#include "editing/attribute_edits.h"
#include "editing/node_edits.h"
#include "editing/value_edits.h"

namespace tenrec::bindings {
namespace {

std::string text_of(const val& string) { return string.as<std::string>(); }

// An attribute, or `{ name, editor, scope }` for a subgraph.
void set_any_attribute(Transaction& edit, Scope& scope, Node& node, const val& attribute) {
  if (attribute["editor"].isUndefined()) return set_attribute(edit, scope, node, to_attribute(attribute));
  set_subgraph(edit, scope, node, text_of(attribute["name"]),
               attribute["editor"].as<Editor&>().scope(attribute["scope"]));
}

val add(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  const val given = arguments[1];
  NodeRecipe recipe{.op = text_of(given["op"]),
                    .domain = text_of(given["domain"]),
                    .version = to_integer(given["version"]),
                    .name = text_of(given["name"]),
                    .inputs = editor.values(given["inputs"]),
                    .outputs = {}};
  for_each(given["outputs"], [&](const val& name) {
    recipe.outputs.push_back(name.isNull() ? std::nullopt : std::optional(text_of(name)));
  });
  Node& node = add_node(edit, scope, recipe);
  for_each(given["attributes"], [&](const val& attribute) { set_any_attribute(edit, scope, node, attribute); });
  if (given["types"].isUndefined()) {
    refuse_unknown_standard_operator(edit, node);
  } else {
    edit.settle();
    for (unsigned slot = 0; slot < node.outputs().size(); ++slot) {
      if (node.output(slot) != nullptr && !given["types"][slot].isUndefined())
        set_type(edit, scope, *node.output(slot), to_value_type(given["types"][slot], Dim::symbol));
    }
  }
  if (!given["replaces"].isUndefined()) {
    Node* const except[] = {&node};
    replace_uses(edit, scope, *editor.value(given["replaces"]), *node.output(), except);
  }
  return handle_of(scope, &node);
}

val input(Editor&, Transaction& edit, Scope& scope, const val& arguments) {
  return handle_of(scope, &add_input(edit, scope, text_of(arguments[1]), to_value_type(arguments[2], Dim::symbol)));
}

val constant(Editor&, Transaction& edit, Scope& scope, const val& arguments) {
  return handle_of(scope, &add_constant(edit, scope, text_of(arguments[1]), constant_from_js(arguments[2])));
}

val output(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  return handle_of(scope, &add_output(edit, scope, *editor.value(arguments[2]), text_of(arguments[1])));
}

val outputs(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  set_outputs(edit, scope, editor.values(arguments[1]));
  return {};
}

val inputs(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  reorder_inputs(edit, scope, editor.values(arguments[1]));
  return {};
}

val replace(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  replace_uses(edit, scope, *editor.value(arguments[1]), *editor.value(arguments[2]),
               editor.nodes_in(scope, arguments[3]));
  return {};
}

val erase(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  Values values;
  for_each(arguments[2], [&](const val& handle) { values.push_back(&editor.value_in(scope, handle)); });
  remove_all(edit, scope, editor.nodes_in(scope, arguments[1]), values);
  return {};
}

val prune(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  remove_unneeded(edit, scope, editor.values(arguments[1]));
  return {};
}

val rewire(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  edit.set_inputs(scope, editor.node(arguments[1]), editor.values(arguments[2]));
  return {};
}

val rename_node(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  edit.rename(scope, editor.node(arguments[1]), text_of(arguments[2]));
  return {};
}

val rename_value(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  edit.rename(scope, *editor.value(arguments[1]), text_of(arguments[2]));
  return {};
}

val retype(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  set_type(edit, scope, *editor.value(arguments[1]), to_value_type(arguments[2], Dim::symbol));
  return {};
}

// Takes pairs of a name and a size, and returns the names that no input has.
val give_sizes(Editor&, Transaction& edit, Scope& scope, const val& arguments) {
  val unknown = val::array();
  for_each(arguments[1], [&](const val& pair) {
    if (!fix_input_dims(edit, scope, text_of(pair[0U]), to_integer(pair[1U]))) unknown.call<void>("push", pair[0U]);
  });
  return unknown;
}

val refill(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  set_elements(edit, scope, *editor.value(arguments[1]), constant_from_js(arguments[2]));
  return {};
}

val change_attribute(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  set_any_attribute(edit, scope, editor.node(arguments[1]), arguments[2]);
  return {};
}

val drop_attribute(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  return val(remove_attribute(edit, scope, editor.node(arguments[1]), text_of(arguments[2])));
}

val add_edge(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  add_control_edge(edit, scope, editor.node_in(scope, arguments[1]), editor.node_in(scope, arguments[2]));
  return {};
}

val remove_edge(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  return val(
      remove_control_edge(edit, scope, editor.node_in(scope, arguments[1]), editor.node_in(scope, arguments[2])));
}

val draft(Editor& editor, const val& arguments) {
  return val(editor.document->add_draft(editor.scope(arguments[0])).id);
}

val fresh_name(Editor& editor, const val& arguments) {
  return val(editor.scope(arguments[0]).graph.names.fresh(text_of(arguments[1])));
}

val reserve_name(Editor& editor, const val& arguments) {
  return val(editor.scope(arguments[0]).graph.names.reserve(text_of(arguments[1])));
}

constexpr EditorFunction kFunctions[] = {
    {"add", as_edit<add>},
    {"addInput", as_edit<input>},
    {"addConstant", as_edit<constant>},
    {"addOutput", as_edit<output>},
    {"setOutputs", as_edit<outputs>},
    {"reorderInputs", as_edit<inputs>},
    {"replaceUses", as_edit<replace>},
    {"remove", as_edit<erase>},
    {"removeUnneeded", as_edit<prune>},
    {"setInputs", as_edit<rewire>},
    {"renameNode", as_edit<rename_node>},
    {"renameValue", as_edit<rename_value>},
    {"setType", as_edit<retype>},
    {"fixDims", as_edit<give_sizes>},
    {"setElements", as_edit<refill>},
    {"setAttribute", as_edit<change_attribute>},
    {"removeAttribute", as_edit<drop_attribute>},
    {"addControlEdge", as_edit<add_edge>},
    {"removeControlEdge", as_edit<remove_edge>},
    {"draft", draft},
    {"freshName", fresh_name},
    {"reserveName", reserve_name},
};

}  // namespace

std::span<const EditorFunction> editing_functions() { return kFunctions; }

}  // namespace tenrec::bindings
