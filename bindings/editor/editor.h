#pragma once

#include <memory>

#include "bindings/conversions.h"
#include "editing/transaction.h"

namespace tenrec::bindings {

// A Document, whose nodes and values JavaScript knows by *handles*: the scope's id times 2^32, plus their own.
// web/graph/native.ts declares the functions that take one.
class Editor {
 public:
  Scope& scope(const val& id) const { return document->scope(id.as<unsigned>()); }
  Scope& scope_of(const val& handle) const;
  bool is_removed(const val& handle, bool is_node) const;
  // These throw `invalid-graph` for one that has been removed. A null handle is an absent value.
  Node& node(const val& handle) const;
  Value* value(const val& handle) const;
  Values values(const val& handles) const;
  // These also refuse one of another scope.
  Node& node_in(const Scope& scope, const val& handle) const;
  SmallVector<Node*> nodes_in(const Scope& scope, const val& handles) const;
  Value& value_in(const Scope& scope, const val& handle) const;

  // The first argument of an edit is the id of its scope.
  using Edit = val (*)(Editor&, Transaction&, Scope&, const val& arguments);
  val edit(Edit changes, const val& arguments);

  std::unique_ptr<OnnxModel> source;  // Until its external files are attached.
  std::unique_ptr<Document> document;
};

// Null for null. A stand-in gets the handle of its original.
val handle_of(Scope& scope, Value* value);
val handle_of(const Scope& scope, const Node* node);
val handles_of(Scope& scope, const Values& values);

// One function of the Graph API. They all have one signature, since Embind makes code for each that it meets.
struct EditorFunction {
  const char* name;
  val (*call)(Editor& editor, const val& arguments);
};

template <Editor::Edit kEdit>
val as_edit(Editor& editor, const val& arguments) {
  return editor.edit(kEdit, arguments);
}

// Each file of functions has a table, and editor.cpp lists them all.
std::span<const EditorFunction> composition_functions();
std::span<const EditorFunction> quantization_functions();
std::span<const EditorFunction> device_functions();
std::span<const EditorFunction> editing_functions();
std::span<const EditorFunction> inspection_functions();
std::span<const EditorFunction> reading_functions();
std::span<const EditorFunction> rewriting_functions();
std::span<const EditorFunction> saving_functions();

}  // namespace tenrec::bindings
