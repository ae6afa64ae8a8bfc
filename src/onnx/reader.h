#pragma once

#include <memory>
#include <string_view>

#include "onnx/onnx_model.h"

namespace tenrec {

// Only for editing does the reader look at value_info, and keep in `unread_fields` what it takes to save a model whole:
// - A model's, a graph's, a function body's and a node's are the fields of its own message.
// - A value's are those of its ValueInfoProto and of its TensorProto, whose numbers differ, and GraphProto's
//   `sparse_initializer` as a flag.
// - An attribute that is a reference or was a sparse tensor has its AttributeType in `ints`.
enum class Purpose : uint8_t { Running, Editing };

// Large tensors stay in `file`, so it must stay readable for as long as they are wanted. Nodes come out sorted, each
// with a name, and what a subgraph reads from outside becomes its node's last inputs.
std::unique_ptr<OnnxModel> read_onnx(const std::shared_ptr<const ByteSource>& file, Purpose purpose = Purpose::Running);

// From an encoded TypeProto. Dimensions of one name are one symbol.
ValueType read_value_type(std::string_view message);
// The same, but a type that the engine lacks, such as a complex one, is merely unknown.
ValueType read_declared_type(std::string_view message);

}  // namespace tenrec
