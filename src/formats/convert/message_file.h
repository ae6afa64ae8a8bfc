#pragma once

#include <memory>
#include <string>

#include "onnx/message_writer.h"
#include "tensor/byte_source.h"

namespace tenrec {

// The bytes that `message` would write, for reading at any offset. At most one tensor is held in its encoded form.
std::shared_ptr<ByteSource> as_file(const MessageWriter& message, const std::string& name);

}  // namespace tenrec
