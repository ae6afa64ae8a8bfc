#pragma once

#include "tensor/byte_source.h"

namespace tenrec {

// For a file that couldn't be read: throws `invalid-model` with what it is instead, if its first bytes tell.
void refuse_other_formats(const ByteSource& file);

}  // namespace tenrec
