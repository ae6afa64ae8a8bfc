#pragma once

#include <string>

#include "tensor/byte_source.h"

namespace tenrec {

// The file's ModelProto without its weights, which is all of it that ever enters the heap whole. In place of its
// elements, each large tensor has two fields that say where they are in the file. Throws `invalid-model` if the file is
// cut short, and protozero::exception if it is damaged.
std::string read_skeleton(const ByteSource& file);

}  // namespace tenrec
