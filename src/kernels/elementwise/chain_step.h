#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/binary_op.h"
#include "kernels/elementwise/unary.h"
#include "tensor/element_type.h"

namespace tenrec::kernels {

constexpr size_t kMaxChainSteps = 24;

// Operands are numbered: first the chain's inputs, then the results of its steps. A step with fewer than three repeats
// its last.
struct ChainStep {
  enum class Kind : uint8_t {
    Unary,
    Binary,  // Arithmetic or a comparison of floats, or logic on bools.
    Where,   // a ? b : c
    Cast,    // Between floats and a type of at most four bytes. It rounds to float16, and to no other narrow type.
    // These two have the scale in `unary.alpha`, and the zero point in `unary.beta`.
    Dequantize,
    Quantize,
  };

  Kind kind = Kind::Unary;
  BinaryOp binary = BinaryOp::Add;
  Unary unary;
  uint8_t a = 0;
  uint8_t b = 0;
  uint8_t c = 0;
  ElementType from = ElementType::Float32;  // Of `a`.
  ElementType to = ElementType::Float32;
};

}  // namespace tenrec::kernels
