// The functions of the Graph API that save a model, and set what is said about it.
#include "bindings/editor/editor.h"
#include "editing/memory_reserve.h"
#include "onnx/read/tensor_reader.h"
#include "onnx/write/writer.h"

namespace tenrec::bindings {
namespace {

void copy_out(const MessageWriter& file, const std::string& location, const val& allocate) {
  const val target = allocate(location, static_cast<double>(file.size()));
  if (target.isUndefined()) fail(ErrorCode::OutOfMemory, "a file of {} bytes does not fit in memory", file.size());
  double offset = 0;
  file.write([&](std::string_view piece) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(piece.data());
    target.call<void>("set", val(emscripten::typed_memory_view(piece.size(), bytes)), offset);
    offset += piece.size();
  });
}

std::string to_location(const std::string& given) {
  try {
    return given.empty() ? given : normalize_location(given);
  } catch (const Error&) {
    fail(ErrorCode::InvalidInput, "option \"externalData\" is \"{}\", which is no file within the model's folder",
         given);
  }
}

val save(Editor& editor, const val& arguments) {
  TensorWriter tensors(to_location(arguments[0].as<std::string>()), to_integer(arguments[1]));
  const bool is_pruned = arguments[3].isArray();
  const std::vector<std::string> wanted = to_strings(is_pruned ? arguments[3] : val::array());
  const Document& document = *editor.document;
  copy_out(write_onnx(*document.model, tensors, document.is_edited, is_pruned ? &wanted : nullptr), {}, arguments[2]);
  for (size_t file = 0; file < tensors.files().size(); ++file)
    copy_out(tensors.files()[file], tensors.location_of(file), arguments[2]);
  return {};
}

// The second argument is the most bytes that it can take, so that it doesn't stop half way.
val set_metadata(Editor& editor, const val& arguments) {
  keep_in_reserve(arguments[1].as<unsigned>());
  const val given = arguments[0];
  Metadata& metadata = editor.document->model->metadata;
  const auto take = [&](const char* field, std::string& target) {
    if (given[field].isString()) target = given[field].as<std::string>();
  };
  take("producerName", metadata.producer_name);
  take("producerVersion", metadata.producer_version);
  take("domain", metadata.domain);
  take("description", metadata.description);
  take("graphName", metadata.graph_name);
  editor.document->model->graph.name = metadata.graph_name;
  if (given["modelVersion"].isNumber()) metadata.model_version = to_integer(given["modelVersion"]);
  if (given["properties"].isUndefined()) return {};
  metadata.properties.clear();
  for_each(given["properties"], [&](const val& pair) {
    metadata.properties.emplace_back(pair[0U].as<std::string>(), pair[1U].as<std::string>());
  });
  return {};
}

constexpr EditorFunction kFunctions[] = {
    {"save", save},
    {"setMetadata", set_metadata},
};

}  // namespace

std::span<const EditorFunction> saving_functions() { return kFunctions; }

}  // namespace tenrec::bindings
