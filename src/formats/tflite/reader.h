#pragma once

#include <memory>

#include "formats/flat_file.h"
#include "onnx/onnx_model.h"

namespace tenrec {

// The graph that reading the same model as ONNX would give, with its opsets and IR version. Its constants may stay in
// the file or be recipes, but must not refer to `file` itself.
std::unique_ptr<OnnxModel> read_tflite(FlatFile& file);

}  // namespace tenrec
