#pragma once

#include <cstdint>

#include "onnx/onnx_model.h"

// The lowest version of ONNX's file format that has a thing.
namespace tenrec {

int64_t ir_version_for(const Opset& opset);
int64_t ir_version_for(ElementType type);

}  // namespace tenrec
