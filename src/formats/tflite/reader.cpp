#include "formats/tflite/reader.h"

#include "base/error.h"

namespace tenrec {

std::unique_ptr<OnnxModel> read_tflite(FlatFile& file) {
  file.root();
  fail(ErrorCode::Unsupported, "{} is a TFLite file, which can't be read yet", file.source().name);
}

}  // namespace tenrec
