#pragma once

#include "formats/flat_file.h"
#include "formats/tflite/tensor_info.h"

// Constant tensors. Their elements are read, unpacked and reordered only when they are wanted, one tensor at a time.
namespace tenrec::tflite {

// None if the file holds no elements for it. A sparse one comes out dense.
Tensor read_constant(FlatFile& file, const FlatList& buffers, const TensorInfo& info);

// As ONNX's Transpose.
Tensor transposed(const Tensor& tensor, const Ints& permutation);

// The same integers, of fewer than 8 bits, as int8 or uint8.
Tensor as_bytes(const Tensor& tensor);

// With the characters of its strings.
uint64_t weight_bytes(const Tensor& tensor);

Tensor filled(ElementType type, const Ints& shape, double number);

}  // namespace tenrec::tflite
