#include "kernels/elementwise/unary.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd/simd_math.h"

namespace tenrec::kernels {
namespace {

// A function of a few instructions takes `kVectors` at a time, to spread the cost of the loop.
template <size_t kVectors = 1, class Body>
[[gnu::noinline]] void map(const float* x, float* y, size_t count, Body body) {
  if constexpr (kVectors > 1) {
    for (; count >= kVectors * kLanes;
         count -= kVectors * kLanes, advance(x, kVectors * kLanes), advance(y, kVectors * kLanes)) {
      F32x4 values[kVectors];
      TENREC_UNROLL
      for (size_t index = 0; index < kVectors; ++index) values[index] = body(load(x + index * kLanes));
      TENREC_UNROLL
      for (size_t index = 0; index < kVectors; ++index) store(y + index * kLanes, values[index]);
    }
  }
  for (; count > 0; count -= kLanes, x += kLanes, y += kLanes) {
    const F32x4 value = body(load(x));
    if (count < kLanes) return store_first(y, value, count);
    store(y, value);
  }
}

void map_in_double(const Unary& function, const float* x, float* y, size_t count) {
  for (size_t index = 0; index < count; ++index) y[index] = static_cast<float>(apply_unary(function, x[index]));
}

// Chosen for each lane, so that a result doesn't depend on its neighbours.
[[gnu::noinline]] F32x4 redo_large_angles(const Unary& function, float phase, F32x4 x, F32x4 result) {
  result = absolute(x) > kLargestShortAngle ? sine<false>(x, phase) : result;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (std::abs(x[lane]) > kLargestAngle) result[lane] = static_cast<float>(apply_unary(function, x[lane]));
  }
  return result;
}

void map_sine(const Unary& function, const float* x, float* y, size_t count) {
  map(x, y, count, [&function, phase = function.op == UnaryOp::Cos ? 0.5F : 0.0F](F32x4 v) {
    const F32x4 result = sine(v, phase);
    return any_lane(absolute(v) > constant<kLargestShortAngle>()) ? redo_large_angles(function, phase, v, result)
                                                                  : result;
  });
}

}  // namespace

void apply_unary(const Unary& function, const float* x, float* y, size_t count) {
  const float alpha = function.alpha;
  const float beta = function.beta;
  const auto hard_sigmoid = [=](F32x4 v) { return clamp<0.0F, 1.0F>(multiply_add(v, splat(alpha), splat(beta))); };
  switch (function.op) {
    case UnaryOp::Identity:
      if (y != x) std::copy_n(x, count, y);
      return;
    case UnaryOp::Clip:
      return map<4>(x, y, count, [=](F32x4 v) { return at_most(at_least(v, splat(alpha)), splat(beta)); });
    case UnaryOp::LeakyRelu: return map<4>(x, y, count, [=](F32x4 v) { return v < 0 ? v * alpha : v; });
    case UnaryOp::HardSigmoid: return map<2>(x, y, count, hard_sigmoid);
    case UnaryOp::HardSwish: return map<4>(x, y, count, [=](F32x4 v) { return v * hard_sigmoid(v); });
    case UnaryOp::Silu:
      if (alpha == 1) return map(x, y, count, [](F32x4 v) { return times_sigmoid(v, v); });
      return map(x, y, count, [=](F32x4 v) { return times_sigmoid(v, v * alpha); });
    case UnaryOp::Gelu: return map(x, y, count, [](F32x4 v) { return gelu(v); });
    case UnaryOp::GeluTanh: return map(x, y, count, [](F32x4 v) { return gelu_tanh(v); });
    case UnaryOp::Sigmoid: return map(x, y, count, [](F32x4 v) { return sigmoid(v); });
    case UnaryOp::Tanh: return map(x, y, count, [](F32x4 v) { return tanh(v); });
    case UnaryOp::Erf: return map(x, y, count, [](F32x4 v) { return erf(v); });
    case UnaryOp::Exp: return map(x, y, count, [](F32x4 v) { return exp(v); });
    case UnaryOp::Log: return map(x, y, count, [](F32x4 v) { return log(v); });
    case UnaryOp::Sqrt: return map(x, y, count, [](F32x4 v) { return __builtin_elementwise_sqrt(v); });
    case UnaryOp::Reciprocal: return map(x, y, count, [](F32x4 v) { return 1 / v; });
    case UnaryOp::Neg: return map<2>(x, y, count, [](F32x4 v) { return -v; });
    case UnaryOp::Abs: return map<2>(x, y, count, [](F32x4 v) { return absolute(v); });
    case UnaryOp::Sign: return map(x, y, count, [](F32x4 v) { return v > 0 ? splat(1) : v < 0 ? splat(-1) : v; });
    case UnaryOp::Floor: return map(x, y, count, [](F32x4 v) { return __builtin_elementwise_floor(v); });
    case UnaryOp::Ceil: return map(x, y, count, [](F32x4 v) { return __builtin_elementwise_ceil(v); });
    case UnaryOp::Round: return map(x, y, count, [](F32x4 v) { return __builtin_elementwise_rint(v); });
    case UnaryOp::Elu:
      return map(x, y, count,
                 [=](F32x4 v) { return (v < 0 ? exp_minus_one(at_most(v, splat(0))) * alpha : v) * beta; });
    case UnaryOp::Softplus: return map(x, y, count, [](F32x4 v) { return softplus(v); });
    case UnaryOp::Mish: return map(x, y, count, [](F32x4 v) { return mish(v); });
    case UnaryOp::Sin:
    case UnaryOp::Cos: return map_sine(function, x, y, count);
    default: return map_in_double(function, x, y, count);
  }
}

}  // namespace tenrec::kernels
