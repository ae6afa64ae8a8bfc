// The functions of the Graph API behind a value's `quantization`, and behind a graph's `quantize`.
#include "bindings/attributes.h"
#include "bindings/editor/editor.h"
#include "editing/copy.h"
#include "editing/quantize/quantization_edits.h"
#include "editing/quantize/quantizer.h"

namespace tenrec::bindings {
namespace {

val quantizer(Editor& editor, const val& arguments) {
  return handle_of(editor.scope_of(arguments[0]), quantizer_of(*editor.value(arguments[0])));
}

val quantize_value(Editor& editor, Transaction& edit, Scope& scope, const val& arguments) {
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

Precision to_precision(const val& number) { return static_cast<Precision>(number.as<unsigned>()); }

val report_to_js(const LayerReport& layer) {
  val described = val::object();
  described.set("name", layer.name);
  described.set("op", layer.op);
  described.set("precision", static_cast<unsigned>(layer.precision));
  described.set("reason", std::string(layer.reason));
  described.set("weights", static_cast<double>(layer.count));
  described.set("bytesBefore", static_cast<double>(layer.bytes_before));
  described.set("bytesAfter", static_cast<double>(layer.bytes_after));
  return described;
}

val quantize_model(Editor& editor, const val& arguments) {
  const val given = arguments[0];
  QuantizeOptions options{.mode = to_precision(given["mode"]), .block_size = given["blockSize"].as<unsigned>()};
  for_each(given["overrides"],
           [&](const val& pair) { options.overrides[pair[0U].as<std::string>()] = to_precision(pair[1U]); });
  for_each(given["calibration"], [&](const val& pair) {
    const val seen = pair[1U];
    Observation& observation = options.calibration[pair[0U].as<std::string>()];
    observation = {seen["min"].as<float>(), seen["max"].as<float>(), {}};
    for_each(seen["meanSquares"], [&](const val& number) { observation.mean_squares.push_back(number.as<float>()); });
  });
  return array_of(quantize(*editor.document, options), report_to_js);
}

val open_observed(Editor& editor, const val& arguments) {
  editor.document = std::make_unique<Document>(copy_model(*arguments[0].as<Editor&>().document->model));
  add_observers(*editor.document);
  quantize(*editor.document, {.mode = to_precision(arguments[1])});
  return {};
}

constexpr EditorFunction kFunctions[] = {
    {"quantizer", quantizer},
    {"setQuantization", as_edit<quantize_value>},
    {"quantize", quantize_model},
    {"openObserved", open_observed},
};

}  // namespace

std::span<const EditorFunction> quantization_functions() { return kFunctions; }

}  // namespace tenrec::bindings
