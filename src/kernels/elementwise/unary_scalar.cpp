#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/elementwise/unary.h"

namespace tenrec::kernels {

double apply_unary(const Unary& function, double x) {
  const double alpha = function.alpha;
  const double beta = function.beta;
  switch (function.op) {
    case UnaryOp::Identity: break;
    case UnaryOp::Clip: return std::min(std::max(x, alpha), beta);
    case UnaryOp::LeakyRelu: return x < 0 ? alpha * x : x;
    case UnaryOp::HardSigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
    case UnaryOp::HardSwish: return x * std::clamp(alpha * x + beta, 0.0, 1.0);
    case UnaryOp::Silu: return x / (1 + std::exp(-alpha * x));
    case UnaryOp::Gelu: return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case UnaryOp::GeluTanh: return x / (1 + std::exp(-1.5957691216057308 * x * (1 + 0.044715 * x * x)));
    case UnaryOp::Sigmoid: return 1 / (1 + std::exp(-x));
    case UnaryOp::Tanh: return std::tanh(x);
    case UnaryOp::Erf: return std::erf(x);
    case UnaryOp::Exp: return std::exp(x);
    case UnaryOp::Log: return std::log(x);
    case UnaryOp::Sqrt: return std::sqrt(x);
    case UnaryOp::Reciprocal: return 1 / x;
    case UnaryOp::Neg: return -x;
    case UnaryOp::Abs: return std::abs(x);
    case UnaryOp::Sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case UnaryOp::Floor: return std::floor(x);
    case UnaryOp::Ceil: return std::ceil(x);
    case UnaryOp::Round: return std::rint(x);
    case UnaryOp::Elu: return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case UnaryOp::Softplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case UnaryOp::Mish: return x * std::tanh(apply_unary({.op = UnaryOp::Softplus}, x));
    case UnaryOp::Sin: return std::sin(x);
    case UnaryOp::Cos: return std::cos(x);
    case UnaryOp::Tan: return std::tan(x);
    case UnaryOp::Asin: return std::asin(x);
    case UnaryOp::Acos: return std::acos(x);
    case UnaryOp::Atan: return std::atan(x);
    case UnaryOp::Sinh: return std::sinh(x);
    case UnaryOp::Cosh: return std::cosh(x);
    case UnaryOp::Asinh: return std::asinh(x);
    // musl's gives a number for some large negative ones.
    case UnaryOp::Acosh: return x < 1 ? NAN : std::acosh(x);
    case UnaryOp::Atanh: return std::atanh(x);
  }
  return x;
}

}  // namespace tenrec::kernels
