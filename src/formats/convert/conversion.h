#pragma once

#include <memory>
#include <vector>

#include "tensor/byte_source.h"

namespace tenrec {

// A TFLite or .ort file as ONNX: the model, and after it the files of external data, if protobuf can't hold it all.
// They are put together as they are read, and most weights come straight from `file`, which must stay readable.
std::vector<std::shared_ptr<ByteSource>> convert_to_onnx(const std::shared_ptr<const ByteSource>& file);

}  // namespace tenrec
