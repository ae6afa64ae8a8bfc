#pragma once

#include <string>

#include "formats/flat_file.h"

// The tensors and types of an .ort file.
namespace tenrec::ort {

Tensor read_tensor(FlatFile& file, FlatTable table);
// As a dense one.
Tensor read_sparse_tensor(FlatFile& file, FlatTable table);

// ONNX's TypeProto, which unlike a ValueType holds the keys of maps. Empty for no type.
std::string encoded_type(FlatTable table);

}  // namespace tenrec::ort
