#pragma once

#include <limits>

#include "kernels/simd/simd.h"

// Elementary functions of four floats, within a few ulp unless a comment says otherwise. NaN goes through all of them.
// The coefficients are minimax fits for relative error, in rising powers.
namespace tenrec::kernels {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <float kLow, float kHigh>
TENREC_INLINE F32x4 clamp(F32x4 x) {
  return at_most(at_least(x, constant<kLow>()), constant<kHigh>());
}

template <float kLowest, float... kHigher>
TENREC_INLINE F32x4 polynomial(F32x4 x) {
  if constexpr (sizeof...(kHigher) == 0) {
    return constant<kLowest>();
  } else {
    return multiply_add(polynomial<kHigher...>(x), x, constant<kLowest>());
  }
}

namespace math_detail {

// Adding this rounds a float to an integer, which is left in the low bits of the sum.
constexpr float kRounder = 0x1.8p23F;

// Nine bits and the rest, so that a multiple of the first part is exact.
constexpr float kLn2High = 0.693359375F;
constexpr float kLn2Low = -2.12194440e-4F;

// exp(kSign * x) = 2^n * exp(kSign * rest), where |rest| <= ln(2) / 2.
struct ExpParts {
  F32x4 power;  // 2^(n + kShift), which is 0 at an exponent of -127 and infinity at 128.
  F32x4 rest;
};

template <int kSign, int kShift>
TENREC_INLINE ExpParts split_exp(F32x4 x) {
  const F32x4 rounder = constant<kRounder + 127 + kShift>();
  const F32x4 biased = multiply_add(x, constant<kSign * 1.44269504F>(), rounder);
  const F32x4 n = biased - rounder;
  const F32x4 rest = multiply_add(n, constant<-kSign * kLn2Low>(), multiply_add(n, constant<-kSign * kLn2High>(), x));
  return {std::bit_cast<F32x4>(std::bit_cast<U32x4>(biased) << 23), rest};
}

// kFactor * exp(kSign * rest)
template <int kSign, float kFactor>
TENREC_INLINE F32x4 exp_of_rest(F32x4 rest) {
  constexpr float kOdd = kSign * kFactor;
  return polynomial<kFactor, kOdd * 0.9999997F, kFactor * 0.4999915F, kOdd * 0.16667637F, kFactor * 0.041897964F,
                    kOdd * 0.0082903085F>(rest);
}

// 1 + exp(-x)
TENREC_INLINE F32x4 logistic_denominator(F32x4 x) {
  const auto [power, rest] = split_exp<-1, 0>(clamp<-89.0F, 30.0F>(x));
  return multiply_add(exp_of_rest<-1, 1.0F>(rest), power, constant<1.0F>());
}

// A positive x = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
struct LogParts {
  F32x4 mantissa;
  F32x4 exponent;
};

TENREC_INLINE LogParts split_log(F32x4 x) {
  // The bits of a subnormal, read as an integer, are its value times 2^149.
  const I32x4 subnormal = x < constant<std::numeric_limits<float>::min()>();
  const F32x4 normal = subnormal ? __builtin_convertvector(std::bit_cast<I32x4>(x), F32x4) : x;
  const U32x4 bits = std::bit_cast<U32x4>(normal);
  const I32x4 exponent = std::bit_cast<I32x4>(bits - 0x3f3504f3) >> 23;
  const F32x4 mantissa = std::bit_cast<F32x4>(bits - (std::bit_cast<U32x4>(exponent) << 23));
  return {mantissa, __builtin_convertvector(exponent - (subnormal & 149), F32x4)};
}

// The square, kept far enough from zero that a polynomial in it meets no subnormal.
TENREC_INLINE F32x4 padded_square(F32x4 x) { return multiply_add(x, x, constant<1e-20F>()); }

}  // namespace math_detail

// For x <= 89, as after subtracting a row's maximum. Results under 1.7e-38 are zero, which is nothing beside the row's
// 1, and subnormals would slow whatever reads them.
TENREC_INLINE F32x4 exp_without_overflow(F32x4 x) {
  // Moving a factor of two out of the power reaches the largest floats, and turns would-be subnormals into zero.
  const auto [power, rest] = math_detail::split_exp<1, -1>(at_least(x, constant<-87.3F>()));
  return math_detail::exp_of_rest<1, 2.0F>(rest) * power;
}

TENREC_INLINE F32x4 exp(F32x4 x) {
  // A subnormal result is found as exp(x + 32) * exp(-32). The sum is exact.
  const I32x4 is_tiny = x < constant<-86.0F>();
  const F32x4 shift = std::bit_cast<F32x4>(is_tiny & std::bit_cast<I32x4>(constant<32.0F>()));
  const F32x4 result = exp_without_overflow(at_most(x + shift, constant<89.0F>()));
  return result * (is_tiny ? constant<1.26641655e-14F>() : constant<1.0F>());
}

// exp(x) - 1, for x <= 88.
TENREC_INLINE F32x4 exp_minus_one(F32x4 x) {
  const auto [power, rest] = math_detail::split_exp<1, 0>(at_least(x, constant<-30.0F>()));
  const F32x4 ratio = polynomial<1.0F, 0.49999997F, 0.16666543F, 0.0416672F, 0.008366519F, 0.0013882521F>(rest);
  return multiply_add(ratio * rest, power, power - constant<1.0F>());
}

TENREC_INLINE F32x4 sigmoid(F32x4 x) { return constant<1.0F>() / math_detail::logistic_denominator(x); }

// x * sigmoid(gate)
TENREC_INLINE F32x4 times_sigmoid(F32x4 x, F32x4 gate) { return x / math_detail::logistic_denominator(gate); }

// In this and the next two, the ratio stops changing where the function saturates, and the clamp takes over.
TENREC_INLINE F32x4 tanh(F32x4 x) {
  const F32x4 z = at_most(math_detail::padded_square(x), constant<81.0F>());
  const F32x4 p = polynomial<1.0F, 0.1338398F, 0.0034989966F, 2.0661271e-05F, 1.3419833e-08F>(z);
  const F32x4 q = polynomial<1.0F, 0.467173F, 0.025890209F, 0.0003291039F, 7.804734e-07F>(z);
  return clamp<-1.0F, 1.0F>(x * p / q);
}

TENREC_INLINE F32x4 erf(F32x4 x) {
  const F32x4 z = at_most(math_detail::padded_square(x), constant<15.36F>());
  const F32x4 p = polynomial<1.1283791F, 0.190407F, 0.0527488F, 0.0037656415F, 0.00028488357F, 2.0500868e-06F>(z);
  const F32x4 q = polynomial<1.0F, 0.50207657F, 0.11410934F, 0.014969265F, 0.001162542F, 3.8091755e-05F>(z);
  return clamp<-1.0F, 1.0F>(x * p / q);
}

// Like its defining formula in floats, this is within a few ulp of x, not of the result, far below zero.
TENREC_INLINE F32x4 gelu(F32x4 x) {
  const F32x4 z = at_most(math_detail::padded_square(x), constant<30.25F>());
  const F32x4 p = polynomial<0.39894226F, 0.03345885F, 0.0046514794F, 0.00016457333F, 6.301586e-06F, 2.2931177e-08F>(z);
  const F32x4 q = polynomial<1.0F, 0.2505353F, 0.028416106F, 0.0018606436F, 7.216689e-05F, 1.1990286e-06F>(z);
  return x * clamp<0.0F, 1.0F>(multiply_add(x, p / q, constant<0.5F>()));
}

// As accurate as `gelu`. It rests on (1 + tanh(u)) / 2 = sigmoid(2u).
TENREC_INLINE F32x4 gelu_tanh(F32x4 x) { return times_sigmoid(x, x * polynomial<1.59576912F, 0.0713548163F>(x * x)); }

TENREC_INLINE F32x4 log(F32x4 x) {
  const auto [mantissa, n] = math_detail::split_log(x);
  const F32x4 s = (mantissa - constant<1.0F>()) / (mantissa + constant<1.0F>());
  const F32x4 result =
      multiply_add(n, constant<0.693147181F>(), s * polynomial<2.0F, 0.66666776F, 0.3997756F, 0.29871362F>(s * s));
  const F32x4 special = x == 0 ? constant<-kInfinity>() : std::bit_cast<F32x4>(std::bit_cast<I32x4>(x) | (x < 0));
  return ((x > 0) & (x < constant<kInfinity>())) ? result : special;
}

// For a positive, finite base and a finite exponent. exp magnifies its argument's error, so that is found in doubles.
TENREC_INLINE F32x4 power(F32x4 base, F32x4 exponent) {
  const auto [mantissa, n] = math_detail::split_log(base);
  const F64x4 wide_mantissa = __builtin_convertvector(mantissa, F64x4);
  const F64x4 s = (wide_mantissa - 1) / (wide_mantissa + 1);
  const F32x4 z = to_floats(s * s);
  const F32x4 series = z * polynomial<2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11>(z);
  const F64x4 logarithm =
      __builtin_convertvector(n, F64x4) * 0.6931471805599453 + s * (__builtin_convertvector(series, F64x4) + 2);
  const F64x4 argument = __builtin_convertvector(exponent, F64x4) * logarithm;
  const F32x4 high = to_floats(argument);
  const F32x4 low = to_floats(argument - __builtin_convertvector(high, F64x4));
  return exp(high) * (clamp<-0.5F, 0.5F>(low) + constant<1.0F>());
}

// log(1 + exp(x)). With s = e / (e + 2), log(1 + e) is an odd series in s. It takes 2s, which keeps a subnormal's last
// bit.
TENREC_INLINE F32x4 softplus(F32x4 x) {
  const F32x4 small = exp(-absolute(x));
  const F32x4 twice_s = small / multiply_add(small, constant<0.5F>(), constant<1.0F>());
  const F32x4 ratio = polynomial<1.0F, 0.6666642F / 8, 0.40021527F / 32, 0.28001812F / 128, 0.28011957F / 512>(
      math_detail::padded_square(twice_s));
  return multiply_add(twice_s, ratio, at_least(x, splat(0)));
}

// x * tanh(softplus(x)), where the tangent is a ratio of polynomials in exp(x).
TENREC_INLINE F32x4 mish(F32x4 x) {
  const F32x4 e = exp_without_overflow(at_most(x, constant<20.0F>()));
  const F32x4 numerator = e * (e + constant<2.0F>());
  return x * (numerator / (numerator + constant<2.0F>()));
}

constexpr float kLargestShortAngle = 1024;
constexpr float kLargestAngle = 0x1p18F;

// sin(x + phase * pi) for a phase of 0 or 1/2, and |x| up to the limit that `kIsShort` picks.
template <bool kIsShort = true>
TENREC_INLINE F32x4 sine(F32x4 x, float phase) {
  const F32x4 rounded = multiply_add(x, constant<0.318309886F>(), splat(phase)) + constant<math_detail::kRounder>();
  const F32x4 half_turns = rounded - constant<math_detail::kRounder>() - phase;
  // A result that is close to zero keeps its digits, since the products with the leading parts of pi are exact.
  F32x4 rest = x;
  if constexpr (kIsShort) {
    rest = multiply_add(half_turns, constant<-0x1.921p+1F>(), rest);
    rest = multiply_add(half_turns, constant<-0x1.f6ap-12F>(), rest);
    rest = multiply_add(half_turns, constant<-0x1.11p-25F>(), rest);
    rest = multiply_add(half_turns, constant<-0x1.68c234p-38F>(), rest);
  } else {
    const F64x4 wide = __builtin_convertvector(half_turns, F64x4);
    rest = to_floats(__builtin_convertvector(x, F64x4) - wide * 0x1.921fb544p+1 - wide * 1.2154201013012384e-10);
  }
  const F32x4 result = rest * polynomial<1.0F, -0.16666657F, 0.008332972F, -0.00019802645F, 2.590327e-06F>(
                                  math_detail::padded_square(rest));
  return std::bit_cast<F32x4>(std::bit_cast<U32x4>(clamp<-1.0F, 1.0F>(result)) ^ (std::bit_cast<U32x4>(rounded) << 31));
}

}  // namespace tenrec::kernels
