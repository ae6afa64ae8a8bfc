// The functions of the Graph API that take graphs apart and put them together.
#include "editing/extraction.h"
#include "editor.h"

namespace tenrec::bindings {
namespace {

val open_part(Editor& editor, const val& arguments) {
  const Editor& source = arguments[0].as<Editor&>();
  editor.document = std::make_unique<Document>(extract(*source.document->model, source.scope(arguments[1]),
                                                       source.values(arguments[2]), source.values(arguments[3])));
  return {};
}

constexpr EditorFunction kFunctions[] = {
    {"extract", open_part},
};

}  // namespace

std::span<const EditorFunction> composition_functions() { return kFunctions; }

}  // namespace tenrec::bindings
