#include "formats/convert/conversion.h"

#include <string_view>

#include "base/error.h"
#include "formats/convert/message_file.h"
#include "formats/ort/reader.h"
#include "formats/tflite/reader.h"
#include "onnx/write/writer.h"

namespace tenrec {
namespace {

constexpr uint64_t kLeastExternalBytes = 1024;

std::unique_ptr<OnnxModel> read_by_identifier(const std::shared_ptr<const ByteSource>& source) {
  char identifier[4];
  source->read(4, std::as_writable_bytes(std::span(identifier)));
  const std::string_view format(identifier, sizeof identifier);
  require(format == "TFL3" || format == "ORTM", "{} is neither a TFLite nor an .ort file", source->name);
  FlatFile file(source);
  try {
    return format == "TFL3" ? read_tflite(file) : read_ort(file);
  } catch (Error& error) {
    if (error.code == ErrorCode::InvalidGraph) error.code = ErrorCode::InvalidModel;
    throw;
  }
}

}  // namespace

std::vector<std::shared_ptr<ByteSource>> convert_to_onnx(const std::shared_ptr<const ByteSource>& file) {
  const std::unique_ptr<OnnxModel> model = read_by_identifier(file);
  try {
    TensorWriter tensors({}, 0);
    return {as_file(write_converted(*model, tensors), file->name)};
  } catch (const Error& error) {
    if (error.code != ErrorCode::Limit) throw;
  }
  TensorWriter tensors("weights", kLeastExternalBytes);
  std::vector files{as_file(write_converted(*model, tensors), file->name)};
  for (size_t index = 0; index < tensors.files().size(); ++index)
    files.push_back(as_file(tensors.files()[index], tensors.location_of(index)));
  return files;
}

}  // namespace tenrec
