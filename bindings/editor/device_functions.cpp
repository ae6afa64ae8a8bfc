// The functions of the Graph API that serve devices, and operators that are written in JavaScript.
#include "bindings/editor/editor.h"
#include "editing/compose/extraction.h"
#include "editing/compose/function_calls.h"
#include "editing/compose/partition.h"
#include "editing/node_edits.h"

namespace tenrec::bindings {
namespace {

// Takes the number of each node's device, in the nodes' order.
val split(Editor& editor, const val& arguments) {
  Scope& scope = editor.scope(arguments[0]);
  Ints devices(scope.graph.node_id_limit());
  unsigned index = 0;
  for (const Node& node : scope.graph.nodes()) devices[node.id()] = to_integer(arguments[1][index++]);
  return array_of(partition(scope.graph, devices), [&](const Part& part) {
    val described = val::object();
    described.set("device", static_cast<unsigned>(part.device));
    described.set("nodes", array_of(part.nodes, [&](const Node* node) { return handle_of(scope, node); }));
    described.set("inputs", handles_of(scope, part.inputs));
    described.set("outputs", handles_of(scope, part.outputs));
    return described;
  });
}

val move_to_end(Editor& editor, const val& arguments) {
  Scope& scope = editor.scope(arguments[0]);
  for_each(arguments[1], [&](const val& node) { scope.order.move(editor.node(node), nullptr); });
  return {};
}

Part to_part(const Editor& editor, const val& given) {
  return {0, editor.nodes_in(editor.document->main(), given["nodes"]), editor.values(given["inputs"]),
          editor.values(given["outputs"])};
}

val extract_part(Editor& editor, const val& arguments) {
  const Editor& source = arguments[0].as<Editor&>();
  const Part part = to_part(source, arguments[1]);
  auto model = model_of_nodes(*source.document->model, part.nodes, part.inputs, part.outputs);
  make_defaults_constant(model->graph);
  editor.document = std::make_unique<Document>(std::move(model));
  editor.document->is_edited = true;
  return {};
}

val collapse_part(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  const val given = arguments[1];
  Node& whole = collapse(scope, to_part(editor, given), given["op"].as<std::string>());
  whole.domain = given["domain"].as<std::string>();
  whole.version = import_domain(edit, whole.domain, 1);
  return handle_of(scope, &whole);
}

val leave_to_host(Editor& editor, const val& arguments) {
  editor.scope_of(arguments[0]).is_left_to_host(editor.node(arguments[0])) = 1;
  return {};
}

val nested(Editor& editor, const val& arguments) {
  return array_of(nested_nodes(*editor.document->model, editor.node(arguments[0])),
                  [](const Node* node) { return to_js(*node); });
}

val inline_function(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  const std::optional<Values> results = inline_call(edit, scope, editor.node(arguments[1]));
  return results ? handles_of(scope, *results) : val();
}

constexpr EditorFunction kFunctions[] = {
    {"partition", split},
    {"moveToEnd", move_to_end},
    {"extractPart", extract_part},
    {"collapse", as_edit<collapse_part>},
    {"leaveToHost", leave_to_host},
    {"nestedNodes", nested},
    {"inlineCall", as_edit<inline_function>},
};

}  // namespace

std::span<const EditorFunction> device_functions() { return kFunctions; }

}  // namespace tenrec::bindings
