#pragma once

#include "onnx/onnx_model.h"
#include "onnx/write/tensor_writer.h"

namespace tenrec {

// The ModelProto. Once a model `is_edited`, the shapes that its file declared are written only where inference bears
// them out. Throws `limit` if it is too large for protobuf. With `wanted`, a constant that nothing reads is written
// only if it is named there, so its file may be absent.
MessageWriter write_onnx(const OnnxModel& model, TensorWriter& tensors, bool is_edited,
                         const std::vector<std::string>* wanted = nullptr);

// The same for a model from another format, without linking the importers. Of its inner values' types, only those that
// come from operators outside ONNX's own domain are written.
MessageWriter write_converted(const OnnxModel& model, TensorWriter& tensors);

}  // namespace tenrec
