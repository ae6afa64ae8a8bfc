#include "formats/ort/reader.h"

#include "base/error.h"

namespace tenrec {

std::unique_ptr<OnnxModel> read_ort(FlatFile& file) {
  file.root();
  fail(ErrorCode::Unsupported, "{} is a .ort file, which can't be read yet", file.source().name);
}

}  // namespace tenrec
