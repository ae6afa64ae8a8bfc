#pragma once

#include <memory>
#include <vector>

#include "tensor/byte_source.h"

namespace tenrec {

// A file of weights, named by its normalised location. The host fills it in before the model is imported.
struct ExternalFile : ByteSource {
  // False if it holds only initializers that nothing reads. The model then runs without it.
  bool is_used = false;
};

using ExternalFiles = std::vector<std::shared_ptr<ExternalFile>>;

}  // namespace tenrec
