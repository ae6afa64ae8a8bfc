#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tensor/byte_source.h"
#include "tensor/tensor.h"

// Files that hold one value, as the .pb files of ONNX's test data do. Both functions throw `invalid-input`, in words
// that follow the file's name.
namespace tenrec {

// A TensorProto, SequenceProto, MapProto or OptionalProto. Unlike the engine's own containers, these may nest.
struct StoredValue {
  enum class Kind : uint8_t { Tensor, Sequence, Map, Optional };

  Kind kind;
  Tensor tensor{};                   // For a map, its keys.
  std::vector<StoredValue> items{};  // For a map, the items of the sequence that holds its values.
};

// A file doesn't say which message it holds.
StoredValue read_stored_value(const std::shared_ptr<const ByteSource>& file, StoredValue::Kind kind);

// Empty unless the file is a TensorProto that carries one.
std::string read_tensor_name(const ByteSource& file);

}  // namespace tenrec
