#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/binary_op.h"
#include "kernels/elementwise/unary.h"

namespace tenrec::kernels {

constexpr size_t kMaxChainSteps = 24;

enum class ByteConversion : uint8_t { None, FromUint8, FromInt8, ToUint8, ToInt8 };

constexpr bool gives_bytes(ByteConversion conversion) { return conversion >= ByteConversion::ToUint8; }

// Operands are numbered: first the chain's inputs, then the results of its steps. A unary step has `a` as `b` too.
struct ChainStep {
  bool is_binary = false;
  BinaryOp binary = BinaryOp::Add;
  Unary unary;
  uint8_t a = 0;
  uint8_t b = 0;
  // Makes it a step that dequantises or quantises, with the scale in `unary.alpha` and the zero point in `unary.beta`.
  ByteConversion conversion = ByteConversion::None;
};

}  // namespace tenrec::kernels
