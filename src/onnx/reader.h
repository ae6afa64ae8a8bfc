#pragma once

#include <memory>
#include <string_view>

#include "onnx/onnx_model.h"

namespace tenrec {

// Large tensors stay in `file`, so it must stay readable for as long as they are wanted. Nodes come out sorted, each
// with a name, and what a subgraph reads from outside becomes its node's last inputs.
std::unique_ptr<OnnxModel> read_onnx(const std::shared_ptr<const ByteSource>& file);

// From an encoded TypeProto. Dimensions of one name are one symbol.
ValueType read_value_type(std::string_view message);

}  // namespace tenrec
