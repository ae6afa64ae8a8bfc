// The functions of the Graph API that take graphs apart and put them together.
#include "bindings/editor/editor.h"
#include "editing/compose/appending.h"
#include "editing/compose/extraction.h"

namespace tenrec::bindings {
namespace {

val open_part(Editor& editor, const val& arguments) {
  const Editor& source = arguments[0].as<Editor&>();
  editor.document = std::make_unique<Document>(extract(*source.document->model, source.scope(arguments[1]),
                                                       source.values(arguments[2]), source.values(arguments[3])));
  editor.document->is_edited = true;
  return {};
}

// The other graph's inputs are in one list, and what they read in another.
val append_graph(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  const Editor& other = arguments[1].as<Editor&>();
  return handles_of(scope, append(edit, scope, *other.document, other.values(arguments[2]), editor.values(arguments[3]),
                                  arguments[4].as<std::string>()));
}

constexpr EditorFunction kFunctions[] = {
    {"extract", open_part},
    {"append", as_edit<append_graph>},
};

}  // namespace

std::span<const EditorFunction> composition_functions() { return kFunctions; }

}  // namespace tenrec::bindings
