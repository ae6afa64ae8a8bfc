/**
 * Functions of floats that are right for every input, and about as accurate as the CPU's. WGSL's own aren't: its sine may be
 * off by 2^-11, its `tanh` overflows, its `pow` takes no negative base, and 6 / 3 may come out below 2.
 */
export const floatFunctions = /* wgsl */ `
fn divide(a: f32, b: f32) -> f32 {
  let is_minus = has_minus(a) != has_minus(b);
  if !are_ordered(a, b) | (is_zero(a) & is_zero(b)) | (is_infinite(a) & is_infinite(b)) { return nan(); }
  if is_zero(b) | is_infinite(a) { return negated_if(infinity(), is_minus); }
  if is_zero(a) | is_infinite(b) { return negated_if(0.0, is_minus); }
  // A GPU multiplies by the reciprocal, which it flushes to zero for the largest divisors.
  let scale = select(1.0, 0.0625, abs(b) > 1e37);
  let divisor = b * scale;
  let rough = a * scale / divisor;
  let refined = rough + fma(-rough, divisor, a * scale) / divisor;
  return select(rough, refined, is_finite(refined));
}
fn square_root(x: f32) -> f32 {
  if less(x, 0.0) { return nan(); }
  if (size_bits(x) < 0x800000u) | !is_finite(x) { return x; }
  let rough = sqrt(x);
  return rough + fma(-rough, rough, x) / (2.0 * rough);
}
fn exponential(x: f32) -> f32 {
  if is_nan(x) { return x; }
  if order(x) > order(88.72283) { return infinity(); }
  if order(x) < order(-104.0) { return 0.0; }
  return exp(x);
}
fn exponential_minus_one(x: f32) -> f32 {
  if !less(size_of(x), 0.3) { return exponential(x) - 1.0; }
  return x * (1.0 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x / 5040))))));
}
fn logarithm_near_one(excess: f32) -> f32 {
  let ratio = excess / (2.0 + excess);
  let s = ratio * ratio;
  return 2.0 * ratio * (1.0 + s * (1.0 / 3 + s * (0.2 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s / 13))))));
}
fn logarithm(x: f32) -> f32 {
  if is_zero(x) { return minus_infinity(); }
  if has_minus(x) { return nan(); }
  if !is_finite(x) { return x; }
  if size_bits(x) < 0x800000u { return log(f32(size_bits(x))) - 103.27893; }
  return select(log(x), logarithm_near_one(x - 1.0), abs(x - 1.0) < 0.5);
}
fn logarithm_plus_one(x: f32) -> f32 {
  if less(size_of(x), 0.5) { return logarithm_near_one(x); }
  return logarithm(add(x, 1.0));
}
fn sigmoid(x: f32) -> f32 {
  let small = exponential(negated_if(x, !has_minus(x)));
  return select(1.0, small, has_minus(x)) / (1.0 + small);
}
fn softplus(x: f32) -> f32 { return add(larger(x, 0.0), logarithm_plus_one(exponential(negated_if(x, !has_minus(x))))); }
fn hyperbolic_tangent(x: f32) -> f32 {
  if less(9.0, size_of(x)) { return with_sign(1.0, x); }
  let grown = exponential_minus_one(2.0 * size_of(x));
  return with_sign(grown / (grown + 2.0), x);
}
// Of the error function, for z >= 0. The coefficients are those of Numerical Recipes' Chebyshev fit.
fn error_complement(size: f32) -> f32 {
  let z = smaller(size, 11.0);
  let t = 1.0 / (1.0 + 0.5 * z);
  let high = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
  let fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * high))));
  return t * exponential(fit - z * z);
}
fn error_function(x: f32) -> f32 {
  if !less(size_of(x), 0.5) { return with_sign(1.0 - error_complement(size_of(x)), x); }
  let s = x * x;
  return 1.1283792 * x * (1.0 - s * (1.0 / 3 - s * (0.1 - s * (1.0 / 42 - s * (1.0 / 216 - s / 1320)))));
}
fn gelu(x: f32) -> f32 {
  let tail = 0.5 * error_complement(size_of(x) * 0.70710678);
  return multiply(x, select(1.0 - tail, tail, has_minus(x)));
}
fn gelu_by_tanh(x: f32) -> f32 {
  let near = clip(x, -20.0, 20.0);
  return multiply(x, sigmoid(1.5957691 * near * (1.0 + 0.044715 * near * near)));
}
// The angle is reduced in integers, by the 64 bits of 1 / (2 pi) that matter at its exponent.
fn sine_and_cosine(x: f32) -> vec2f {
  if !is_finite(x) { return vec2f(nan()); }
  var angle = abs(x);
  var quadrant = 0u;
  if angle > 0.785 {
    let digits = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
    let first = (size_bits(x) >> 23u) - 118u;
    let word = first >> 5u;
    let window = (vec2u(digits[word + 1], digits[word]) << vec2u(first & 31u))
      | ((vec2u(digits[word + 2], digits[word + 1]) >> vec2u(1u)) >> vec2u(31u - (first & 31u)));
    let turns = multiply64(vec2u((size_bits(x) & 0x7fffffu) | 0x800000u, 0u), window);
    quadrant = (turns.y + 0x20000000u) >> 30u;
    angle = (f32(bitcast<i32>(turns.y - (quadrant << 30u))) + f32(turns.x) * 0x1p-32f) * (6.2831853 * 0x1p-32f);
  }
  let s = angle * angle;
  let sine = angle * (1.0 - s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s / 362880))));
  let cosine = 1.0 - s * (0.5 - s * (1.0 / 24 - s * (1.0 / 720 - s * (1.0 / 40320 - s / 3628800))));
  let turned = select(vec2f(sine, cosine), vec2f(cosine, -sine), (quadrant & 1u) != 0u);
  return vec2f(negated_if(turned.x, (quadrant > 1u) != has_minus(x)), negated_if(turned.y, quadrant > 1u));
}
fn tangent(x: f32) -> f32 {
  let both = sine_and_cosine(x);
  return divide(both.x, both.y);
}
fn angle_of(y: f32, x: f32) -> f32 {
  if !are_ordered(y, x) { return nan(); }
  let low = from_bits(min(size_bits(y), size_bits(x)));
  let high = from_bits(max(size_bits(y), size_bits(x)));
  let ratio = select(select(divide(low, high), 1.0, is_infinite(low)), 0.0, is_zero(high));
  let is_far = ratio > 0.41421356;
  let t = select(ratio, (ratio - 1.0) / (ratio + 1.0), is_far);
  let s = t * t;
  let tail = 1.0 / 9 - s * (1.0 / 11 - s * (1.0 / 13 - s * (1.0 / 15 - s / 17)));
  var angle = t * (1.0 - s * (1.0 / 3 - s * (0.2 - s * (1.0 / 7 - s * tail)))) + select(0.0, 0.78539816, is_far);
  if size_bits(y) > size_bits(x) { angle = 1.57079633 - angle; }
  if has_minus(x) { angle = 3.14159265 - angle; }
  return with_sign(angle, y);
}
fn other_side(x: f32) -> f32 { return square_root((1.0 - x) * (1.0 + x)); }
fn half_exponential(x: f32) -> f32 {
  let root = exponential(0.5 * x);
  return multiply(0.5 * root, root);
}
fn hyperbolic_sine(x: f32) -> f32 {
  if less(20.0, size_of(x)) { return with_sign(half_exponential(size_of(x)), x); }
  let grown = exponential_minus_one(size_of(x));
  return with_sign(0.5 * (grown + grown / (grown + 1.0)), x);
}
fn inverse_hyperbolic_sine(x: f32) -> f32 {
  let size = size_of(x);
  if less(1e8, size) { return with_sign(add(logarithm(size), 0.69314718), x); }
  return with_sign(logarithm_plus_one(size + size * size / (1.0 + sqrt(1.0 + size * size))), x);
}
fn inverse_hyperbolic_cosine(x: f32) -> f32 {
  if less(x, 1.0) { return nan(); }
  if less(1e8, x) { return add(logarithm(x), 0.69314718); }
  return logarithm_plus_one(x - 1.0 + square_root((x - 1.0) * (x + 1.0)));
}
fn power(base: f32, exponent: f32) -> f32 {
  let size = size_of(base);
  if is_zero(exponent) | equal(base, 1.0) | (equal(size, 1.0) & is_infinite(exponent)) { return 1.0; }
  if !are_ordered(base, exponent) { return nan(); }
  let is_small = less(size_of(exponent), 0x1p24f);
  let is_whole = !is_small || floor(exponent) == exponent;
  var result = 1.0;
  if is_zero(base) | is_infinite(base) | is_infinite(exponent) {
    result = select(0.0, infinity(), less(1.0, size) != has_minus(exponent));
  } else if has_minus(base) & !is_whole {
    return nan();
  } else if is_whole & (abs(exponent) <= 32.0) {
    for (var bit = 32; bit > 0; bit >>= 1u) {
      result = multiply(result * result, select(1.0, size, (i32(abs(exponent)) & bit) != 0));
    }
    if has_minus(exponent) { result = divide(1.0, result); }
  } else if exponent == 0.5 {
    result = square_root(size);
  } else {
    result = exponential(exponent * logarithm(size));
  }
  return negated_if(result, has_minus(base) & is_small & is_whole & ((i32(exponent) & 1) != 0));
}
fn significand(x: f32) -> u32 { return (size_bits(x) & 0x7fffffu) | select(0x800000u, 0u, size_bits(x) < 0x800000u); }
// Exact, by long division.
fn remainder(a: f32, b: f32) -> f32 {
  if !is_finite(a) | is_nan(b) | is_zero(b) { return nan(); }
  if size_bits(a) < size_bits(b) { return a; }
  let scale = max(size_bits(b) >> 23u, 1u);
  var rest = significand(a) % significand(b);
  for (var place = size_bits(a) >> 23u; place > scale; place--) {
    rest = min(rest << 1u, (rest << 1u) - significand(b));
  }
  return with_sign(ldexp(f32(rest), -23) * from_bits(scale << 23u), a);
}
fn modulo(a: f32, b: f32) -> f32 {
  let rest = remainder(a, b);
  if is_zero(rest) { return with_sign(rest, b); }
  return select(rest, add(rest, b), has_minus(rest) != has_minus(b));
}
fn quantized(x: f32, scale: f32, zero_point: f32, low: f32, high: f32) -> i32 {
  let quotient = divide(x, scale);
  return i32(select(clip(round(clip(quotient, -3e9, 3e9)) + zero_point, low, high), low, is_nan(quotient)));
}
fn without_bits(x: f32, count: u32) -> f32 {
  let bits = bitcast<u32>(x);
  let rounded = bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u);
  return select(x, from_bits((rounded >> count) << count), is_finite(x));
}
fn half_bits(x: f32) -> u32 {
  let size = size_of(nearest_float16(x));
  var bits = (size_bits(size) >> 13u) - (112u << 10u);
  if less(size, 0x1p-14f) { bits = u32(size * 0x1p24f); }
  if !is_finite(size) { bits = select(0x7c00u, 0x7e00u, is_nan(size)); }
  return bits | (u32(has_minus(x)) << 15u);
}
fn nearest_float16(x: f32) -> f32 {
  if less(size_of(x), 0x1p-14f) { return with_sign(round(x * 0x1p24f) * 0x1p-24f, x); }
  let rounded = without_bits(x, 13u);
  return select(rounded, with_sign(infinity(), x), less(65504.0, size_of(rounded)));
}
`;
