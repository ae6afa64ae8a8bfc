#pragma once

#include "onnx/onnx_model.h"
#include "onnx/tensor_writer.h"

namespace tenrec {

// The ModelProto. Once a model `is_edited`, the shapes that its file declared are written only where inference bears
// them out. Throws `limit` if it is too large for protobuf.
MessageWriter write_onnx(const OnnxModel& model, TensorWriter& tensors, bool is_edited);

}  // namespace tenrec
