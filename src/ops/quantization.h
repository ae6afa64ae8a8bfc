#pragma once

#include <optional>

#include "graph/node.h"

namespace tenrec {

inline bool is_byte(ElementType type) { return type == ElementType::Uint8 || type == ElementType::Int8; }

inline bool is_integer_product(const Node& node) { return node.is("IntegerConv") || node.is("IntegerMatMul"); }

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
