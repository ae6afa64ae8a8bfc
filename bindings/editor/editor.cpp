#include "bindings/editor/editor.h"

#include <emscripten/bind.h>

namespace tenrec::bindings {
namespace {

constexpr std::span<const EditorFunction> (*kTables[])() = {
    composition_functions, device_functions,  quantization_functions, editing_functions,
    inspection_functions,  reading_functions, rewriting_functions,    saving_functions,
};

uint64_t number_of(const val& handle) { return static_cast<uint64_t>(handle.as<double>()); }
val handle_from(const Scope& scope, size_t id) { return val(static_cast<double>(uint64_t{scope.id} << 32 | id)); }

// The names of the functions, in the order of their numbers.
val function_names() {
  val names = val::array();
  for (const auto table : kTables) {
    for (const EditorFunction& function : table()) names.call<void>("push", val(function.name));
  }
  return names;
}

Editor* create_editor() {
  Editor* editor = nullptr;
  guard([&] { editor = new Editor; });
  return editor;
}

val call_function(Editor& editor, unsigned number, const val& arguments) {
  for (const auto table : kTables) {
    if (number < table().size()) {
      return guarded([&] {
        if (editor.document != nullptr) editor.document->catch_up();
        return table()[number].call(editor, arguments);
      });
    }
    number -= table().size();
  }
  return {};
}

}  // namespace

Scope& Editor::scope_of(const val& handle) const { return document->scope(number_of(handle) >> 32); }

bool Editor::is_removed(const val& handle, bool is_node) const {
  if (document->is_gone(number_of(handle) >> 32)) return true;
  const Graph& graph = scope_of(handle).graph;
  const auto id = static_cast<uint32_t>(number_of(handle));
  return is_node ? graph.node_with_id(id).is_removed() : graph.value_with_id(id).kind() == Value::Kind::Undefined;
}

Node& Editor::node(const val& handle) const {
  Node& node = scope_of(handle).graph.node_with_id(static_cast<uint32_t>(number_of(handle)));
  if (node.is_removed()) fail(ErrorCode::InvalidGraph, "node \"{}\" has been removed", node.name());
  return node;
}

Value* Editor::value(const val& handle) const {
  if (handle.isNull()) return nullptr;
  Scope& scope = scope_of(handle);
  Value& value = scope.graph.value_with_id(static_cast<uint32_t>(number_of(handle)));
  scope.home_of(value);
  return &value;
}

Values Editor::values(const val& handles) const {
  Values values;
  for_each(handles, [&](const val& handle) { values.push_back(value(handle)); });
  return values;
}

Node& Editor::node_in(const Scope& scope, const val& handle) const {
  Node& found = node(handle);
  if (&found.graph() != &scope.graph)
    fail(ErrorCode::InvalidGraph, "node \"{}\" belongs to another graph", found.name());
  return found;
}

SmallVector<Node*> Editor::nodes_in(const Scope& scope, const val& handles) const {
  SmallVector<Node*> nodes;
  for_each(handles, [&](const val& handle) { nodes.push_back(&node_in(scope, handle)); });
  return nodes;
}

Value& Editor::value_in(const Scope& scope, const val& handle) const {
  Value& found = *value(handle);
  if (&found.graph() != &scope.graph)
    fail(ErrorCode::InvalidGraph, "value \"{}\" belongs to another graph", found.name());
  return found;
}

val Editor::edit(Edit changes, const val& arguments) {
  val result;
  Transaction::run(*document,
                   [&](Transaction& edit) { result = changes(*this, edit, scope(arguments[0]), arguments); });
  return result;
}

val handle_of(Scope& scope, Value* value) {
  if (value == nullptr) return val::null();
  const Value& original = scope.original(*value);
  return handle_from(scope.home_of(original), original.id());
}

val handle_of(const Scope& scope, const Node* node) {
  return node == nullptr ? val::null() : handle_from(scope, node->id());
}

val handles_of(Scope& scope, const Values& values) {
  return array_of(values, [&](Value* value) { return handle_of(scope, value); });
}

EMSCRIPTEN_BINDINGS(editor) {
  emscripten::class_<Editor>("Editor")
      .constructor(create_editor, emscripten::allow_raw_pointers())
      .function("call", call_function);
  emscripten::function("editorFunctions", function_names);
}

}  // namespace tenrec::bindings
