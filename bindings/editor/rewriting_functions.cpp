// The functions of the Graph API that rewrite a whole model.
#include "bindings/editor/editor.h"
#include "editing/opsets/opset_conversion.h"
#include "editing/optimize/optimization.h"

namespace tenrec::bindings {
namespace {

val convert(Editor&, Transaction& edit, Scope&, const val& arguments) {
  convert_opset(edit, to_integer(arguments[1]));
  return {};
}

val simplify(Editor& editor, const val& arguments) {
  editor.scope(arguments[0]);
  return array_of(optimize(*editor.document), [](size_t count) { return val(count); });
}

constexpr EditorFunction kFunctions[] = {
    {"convertOpset", as_edit<convert>},
    {"optimize", simplify},
};

}  // namespace

std::span<const EditorFunction> rewriting_functions() { return kFunctions; }

}  // namespace tenrec::bindings
