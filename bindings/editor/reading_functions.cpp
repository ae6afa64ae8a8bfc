// The functions of the Graph API that start a model, or read a file.
#include "bindings/editor/editor.h"
#include "onnx/read/reader.h"
#include "onnx/read/value_reader.h"
#include "onnx/write/ir_version.h"

namespace tenrec::bindings {
namespace {

val create(Editor& editor, const val& arguments) {
  auto model = std::make_unique<OnnxModel>();
  model->metadata.opsets.push_back({"", to_integer(arguments[0])});
  model->metadata.ir_version = ir_version_for(model->metadata.opsets[0]);
  model->metadata.producer_name = "tenrec";
  model->metadata.graph_name = "main";
  editor.document = std::make_unique<Document>(std::move(model));
  return {};
}

val read(Editor& editor, const val& arguments) {
  editor.source = read_onnx(to_file(arguments[0]), Purpose::Editing);
  return external_locations(*editor.source, Purpose::Editing);
}

val attach(Editor& editor, const val& arguments) {
  attach_file(*editor.source, arguments[0], arguments[1]);
  return {};
}

val open(Editor& editor, const val&) {
  editor.document = std::make_unique<Document>(std::move(editor.source));
  return {};
}

// As for running, which takes every file that editing does, and more.
val list_external_files(Editor&, const val& arguments) {
  const std::unique_ptr<OnnxModel> model = read_onnx(to_file(arguments[0]), Purpose::Running);
  return array_of(model->external_files, [](const std::shared_ptr<ExternalFile>& file) { return val(file->name); });
}

val stored_to_js(const StoredValue& value) {
  val described = val::object();
  described.set("kind", static_cast<unsigned>(value.kind));
  if (!value.tensor.is_none()) described.set("tensor", copy_to_js(value.tensor));
  described.set("items", array_of(value.items, stored_to_js));
  return described;
}

val read_value(Editor&, const val& arguments) {
  const auto kind = static_cast<StoredValue::Kind>(arguments[1].as<unsigned>());
  return stored_to_js(read_stored_value(to_file(arguments[0]), kind));
}

val tensor_name(Editor&, const val& arguments) { return val(read_tensor_name(*to_file(arguments[0]))); }

constexpr EditorFunction kFunctions[] = {
    {"create", create},
    {"read", read},
    {"attach", attach},
    {"open", open},
    {"externalFiles", list_external_files},
    {"readValue", read_value},
    {"readTensorName", tensor_name},
};

}  // namespace

std::span<const EditorFunction> reading_functions() { return kFunctions; }

}  // namespace tenrec::bindings
