#pragma once

#include <optional>

#include "graph/node.h"

namespace tenrec {

// Quantize and Dequantize. One scale covers the tensor, and a vector of them runs along `axis`. With a `block_size`,
// each scale covers that many elements along `axis`, and one along the other axes. The zero point is optional.
struct Quantize {
  enum Input : uint8_t { kInput, kScale, kZeroPoint };

  ElementType to = ElementType::Undefined;
  int64_t axis = 1;
  int64_t block_size = 0;
  ElementType precision = ElementType::Float32;  // What Quantize divides in.
  bool saturate = true;                          // For narrow floats, as in Cast.
};
TENREC_FIELDS(Quantize, to, axis, block_size, precision, saturate)

// Gives uint8 values that span the input and zero.
struct DynamicQuantize {
  enum Input : uint8_t { kInput };
  enum Output : uint8_t { kValues, kScale, kZeroPoint };
};

inline bool is_byte(ElementType type) { return type == ElementType::Uint8 || type == ElementType::Int8; }

// Whether a Quantize or Dequantize is known to have one scale and zero point for the whole tensor.
bool covers_whole_tensor(const Node& node);

// The meaning of a tensor of bytes, where it is known at load.
struct ByteCoding {
  bool operator==(const ByteCoding&) const = default;

  ElementType type;
  float scale;
  float zero_point;
};

// That of a Quantize or Dequantize between float32 and bytes. The scale is positive, and so far from float32's limits
// that quantising undoes dequantising.
std::optional<ByteCoding> byte_coding_of(const Node& node);

}  // namespace tenrec
