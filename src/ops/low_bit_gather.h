#pragma once

#include "base/checked.h"
#include "graph/node.h"

namespace tenrec {

// Gathers from a table of codes and dequantises them. The codes and the optional zero points are bytes that hold
// numbers of `bits` bits. As ONNX Runtime specifies, an index out of range gives zeros.
struct GatherBlockQuantized {
  enum Input : uint8_t { kCodes, kIndices, kScales, kZeroPoints };

  // Along `quantize_axis`: of the scales, and of the zero points.
  size_t blocks() const { return divide_up(static_cast<size_t>(shape[quantize_axis]), block_size); }
  size_t padded_blocks() const { return is_padded ? round_up(blocks(), 8 / bits) : blocks(); }

  Ints shape;  // The table's, in codes.
  size_t gather_axis = 0;
  size_t quantize_axis = 1;
  size_t block_size = 128;
  size_t bits = 4;
  bool is_signed = false;
  // Each row of zero points starts on a byte, and the default zero point is half the range rather than 0.
  bool is_padded = false;
};
TENREC_FIELDS(GatherBlockQuantized, shape, gather_axis, quantize_axis, block_size, bits, is_signed, is_padded)

}  // namespace tenrec
