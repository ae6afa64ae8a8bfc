// The functions of the Graph API behind a value's `quantization`.
#include "bindings/attributes.h"
#include "bindings/editor/editor.h"
#include "editing/quantize/quantization_edits.h"

namespace tenrec::bindings {
namespace {

val quantizer(Editor& editor, const val& arguments) {
  return handle_of(editor.scope_of(arguments[0]), quantizer_of(*editor.value(arguments[0])));
}

val quantize(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
  Value& value = *editor.value(arguments[1]);
  const val given = arguments[2];
  if (given.isNull()) {
    remove_quantization(edit, scope, value);
    return {};
  }
  QuantizationRecipe recipe{to_value_type(given["stored"], Dim::symbol).element,
                            copy_from_js(given["scale"]),
                            copy_from_js(given["zeroPoint"]),
                            {}};
  for_each(given["layout"], [&](const val& attribute) { recipe.layout.set(to_attribute(attribute)); });
  set_quantization(edit, scope, value, recipe);
  return {};
}

constexpr EditorFunction kFunctions[] = {
    {"quantizer", quantizer},
    {"setQuantization", as_edit<quantize>},
};

}  // namespace

std::span<const EditorFunction> quantization_functions() { return kFunctions; }

}  // namespace tenrec::bindings
