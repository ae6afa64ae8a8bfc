#pragma once

#include <cstddef>
#include <cstdint>

namespace tenrec::kernels {

enum class UnaryOp : uint8_t {
  Identity,
  Clip,         // To [alpha, beta]. Relu is Clip to [0, infinity].
  LeakyRelu,    // With slope alpha.
  HardSigmoid,  // clip(alpha * x + beta, 0, 1)
  HardSwish,    // x * clip(alpha * x + beta, 0, 1)
  Silu,         // x * sigmoid(alpha * x)
  Gelu,
  GeluTanh,
  Sigmoid,
  Tanh,
  Erf,
  Exp,
  Log,
  Sqrt,
  Reciprocal,
  Neg,
  Abs,
  Sign,
  Floor,
  Ceil,
  Round,  // Ties go to even.
  Elu,    // beta * (x < 0 ? alpha * (exp(x) - 1) : x)
  Softplus,
  Mish,
  Sin,
  Cos,
  // The rest are rare, and have no vector form.
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Asinh,
  Acosh,
  Atanh,
};

// A function of one float, as an operator or as the activation at the end of another kernel.
struct Unary {
  UnaryOp op = UnaryOp::Identity;
  float alpha = 0;
  float beta = 0;
};

// On the calling thread. `y` may be `x`.
void apply_unary(const Unary& function, const float* x, float* y, size_t count);

// The same in double precision, for one value.
double apply_unary(const Unary& function, double x);

}  // namespace tenrec::kernels
