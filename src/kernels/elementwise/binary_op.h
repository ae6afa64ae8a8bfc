#pragma once

#include <cstdint>

namespace tenrec::kernels {

enum class BinaryOp : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Pow,
  Max,
  Min,
  PRelu,
  Mod,        // With the sign of the divisor.
  Remainder,  // With the sign of the dividend.
  Atan2,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
  Equal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

constexpr bool has_float_kernel(BinaryOp op) { return op <= BinaryOp::PRelu; }
constexpr bool is_bitwise(BinaryOp op) { return op >= BinaryOp::And && op <= BinaryOp::Xor; }
constexpr bool is_comparison(BinaryOp op) { return op >= BinaryOp::Equal; }

}  // namespace tenrec::kernels
