#pragma once

#include <cstdint>

#include "editing/transaction.h"

namespace tenrec {

// Raises the opset of ONNX's own domain throughout the model, and keeps what each value means. Throws `unsupported`
// for a lower opset, for one that is too new, and for a node that can't be converted.
void convert_opset(Transaction& edit, int64_t version);

}  // namespace tenrec
