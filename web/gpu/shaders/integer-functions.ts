/** WGSL has no 64-bit integers. Here one is a `vec2u` with the low word first, and is signed unless a name says otherwise. */
export const integerFunctions = /* wgsl */ `
fn widen(x: i32) -> vec2u { return bitcast<vec2u>(vec2i(x, x >> 31u)); }
fn is_negative64(a: vec2u) -> bool { return a.y >= 0x80000000u; }
fn is_zero64(a: vec2u) -> bool { return (a.x | a.y) == 0u; }
fn less_unsigned64(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn order64(a: vec2u) -> vec2u { return vec2u(a.x, a.y ^ 0x80000000u); }
fn less64(a: vec2u, b: vec2u) -> bool { return less_unsigned64(order64(a), order64(b)); }
fn larger64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less64(a, b)); }
fn smaller64(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less64(b, a)); }
fn add64(a: vec2u, b: vec2u) -> vec2u { return a + b + vec2u(0u, u32(a.x + b.x < a.x)); }
fn subtract64(a: vec2u, b: vec2u) -> vec2u { return a - b - vec2u(0u, u32(a.x < b.x)); }
fn negated64_if(a: vec2u, condition: bool) -> vec2u { return select(a, subtract64(vec2u(), a), condition); }
fn size64(a: vec2u) -> vec2u { return negated64_if(a, is_negative64(a)); }
fn multiply64(a: vec2u, b: vec2u) -> vec2u {
  let parts = vec2u(a.x & 0xffffu, a.x >> 16u).xxyy * vec2u(b.x & 0xffffu, b.x >> 16u).xyxy;
  let middle = (parts.x >> 16u) + (parts.y & 0xffffu) + (parts.z & 0xffffu);
  return vec2u(a.x * b.x, parts.w + (parts.y >> 16u) + (parts.z >> 16u) + (middle >> 16u) + a.x * b.y + a.y * b.x);
}
fn shifted_left64(a: vec2u, count: u32) -> vec2u {
  if count >= 32u { return vec2u(0u, select(0u, a.x << count, count < 64u)); }
  return vec2u(a.x << count, (a.y << count) | ((a.x >> 1u) >> (31u - count)));
}
fn shifted_right64(a: vec2u, count: u32) -> vec2u { return reverseBits(shifted_left64(reverseBits(a).yx, count)).yx; }
// The quotient and the remainder, each as in C.
fn divide64(a: vec2u, b: vec2u) -> vec4u {
  let divisor = size64(b);
  var quotient = size64(a);
  var rest = vec2u();
  if (quotient.y | divisor.y) == 0u {
    rest.x = quotient.x % divisor.x;
    quotient.x /= divisor.x;
  } else {
    for (var bit = 0; bit < 64; bit++) {
      rest = shifted_left64(rest, 1u) | vec2u(quotient.y >> 31u, 0u);
      quotient = shifted_left64(quotient, 1u);
      if !less_unsigned64(rest, divisor) {
        rest = subtract64(rest, divisor);
        quotient.x++;
      }
    }
  }
  return vec4u(negated64_if(quotient, is_negative64(a ^ b)), negated64_if(rest, is_negative64(a)));
}
fn checked_divide64(a: vec2u, b: vec2u) -> vec4u {
  if is_zero64(b) { report(b, 0); }
  return divide64(a, b);
}
fn modulo64(a: vec2u, b: vec2u) -> vec2u {
  let rest = checked_divide64(a, b).zw;
  return select(rest, add64(rest, b), !is_zero64(rest) & is_negative64(rest ^ b));
}
fn power64(base: vec2u, exponent: vec2u) -> vec2u {
  var factor = base;
  if is_negative64(exponent) { factor = checked_divide64(widen(1), base).xy; }
  var result = widen(1);
  for (var rest = exponent; !is_zero64(rest); rest = shifted_right64(rest, 1u)) {
    if (rest.x & 1u) != 0u { result = multiply64(result, factor); }
    factor = multiply64(factor, factor);
  }
  return result;
}
fn signed_bytes(word: u32) -> vec4i { return (vec4i(i32(word)) << vec4u(24u, 16u, 8u, 0u)) >> vec4u(24u); }
fn packed_bytes(values: vec4i) -> u32 { return dot(vec4u(values) & vec4u(255u), vec4u(1u, 0x100u, 0x10000u, 0x1000000u)); }
fn dot_of_bytes(a: u32, b: u32) -> i32 { return dot(signed_bytes(a), signed_bytes(b)); }
fn float_of64(a: vec2u) -> f32 {
  let size = size64(a);
  if (size.y | (size.x >> 24u)) == 0u { return f32(bitcast<i32>(a.x)); }
  let zeros = countLeadingZeros(size.y) + select(0u, countLeadingZeros(size.x), size.y == 0u);
  let top = shifted_left64(size, zeros);
  let rounds_up = (top.y & 0x80u) != 0u && ((top.y & 0x17fu) | top.x) != 0u;
  return negated_if(from_bits(((189u - zeros) << 23u) + (top.y >> 8u) + u32(rounds_up)), is_negative64(a));
}
// Towards zero, as far as there is room. NaN gives 0.
fn integer_of(x: f32) -> vec2u {
  if less(size_of(x), 0x1p30f) { return widen(i32(x)); }
  if is_nan(x) { return vec2u(); }
  let exponent = size_bits(x) >> 23u;
  if exponent >= 190u { return select(vec2u(0xffffffffu, 0x7fffffffu), vec2u(0u, 0x80000000u), has_minus(x)); }
  return negated64_if(shifted_left64(vec2u(significand(x), 0u), exponent - 150u), has_minus(x));
}
`;
