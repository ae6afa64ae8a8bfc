#pragma once

#include "formats/tflite/emitter.h"
#include "formats/tflite/tensor_info.h"

// Quantised tensors become ONNX's QDQ form, which the passes fuse onto the integer kernels.
namespace tenrec::tflite {

// Neither takes a coding in blocks.
Term dequantize(Term stored, const Coding& coding);
Term quantize(Term real, const Coding& coding, ElementType to);

}  // namespace tenrec::tflite
