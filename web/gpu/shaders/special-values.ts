/**
 * WGSL lets a compiler assume that no float is NaN or infinite, so that `x != x` may be false and `max` may give anything.
 * These functions go by the bits, which it can assume nothing of.
 */
export const specialValues = /* wgsl */ `
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn nan() -> f32 { return from_bits(0x7fc00000u); }
fn infinity() -> f32 { return from_bits(0x7f800000u); }
fn minus_infinity() -> f32 { return from_bits(0xff800000u); }
fn size_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn size_of(x: f32) -> f32 { return from_bits(size_bits(x)); }
fn is_nan(x: f32) -> bool { return size_bits(x) > 0x7f800000u; }
fn is_infinite(x: f32) -> bool { return size_bits(x) == 0x7f800000u; }
fn is_minus_infinity(x: f32) -> bool { return bitcast<u32>(x) == 0xff800000u; }
fn is_finite(x: f32) -> bool { return size_bits(x) < 0x7f800000u; }
fn is_zero(x: f32) -> bool { return size_bits(x) == 0u; }
fn has_minus(x: f32) -> bool { return bitcast<i32>(x) < 0; }
fn negated_if(x: f32, condition: bool) -> f32 { return from_bits(bitcast<u32>(x) ^ (u32(condition) << 31u)); }
fn with_sign(x: f32, other: f32) -> f32 { return negated_if(size_of(x), has_minus(other)); }
fn order(x: f32) -> i32 { return select(i32(size_bits(x)), -i32(size_bits(x)), has_minus(x)); }
fn are_ordered(a: f32, b: f32) -> bool { return max(size_bits(a), size_bits(b)) <= 0x7f800000u; }
fn less(a: f32, b: f32) -> bool { return are_ordered(a, b) & (order(a) < order(b)); }
fn equal(a: f32, b: f32) -> bool { return are_ordered(a, b) & (order(a) == order(b)); }
fn larger(a: f32, b: f32) -> f32 { return select(a, b, less(a, b) | is_nan(b)); }
fn smaller(a: f32, b: f32) -> f32 { return select(a, b, less(b, a) | is_nan(b)); }
fn clip(x: f32, low: f32, high: f32) -> f32 {
  let raised = select(x, low, less(x, low));
  return select(raised, high, less(high, raised));
}
fn add(a: f32, b: f32) -> f32 {
  if is_finite(a) & is_finite(b) { return a + b; }
  if is_finite(a) | is_finite(b) { return select(a, b, is_finite(a)); }
  return select(nan(), a, equal(a, b));
}
fn multiply(a: f32, b: f32) -> f32 {
  if is_finite(a) & is_finite(b) { return a * b; }
  return select(negated_if(infinity(), has_minus(a) != has_minus(b)), nan(), is_zero(a) | is_zero(b) | !are_ordered(a, b));
}
`;
