// What each elementwise operator computes, in WGSL. As on the CPU, integers of any type are computed in 64 bits.

/** Of `x`, `alpha` and `beta`, in the order of UnaryOp in src/kernels/elementwise/unary.h. */
export const floatUnary = {
  Identity: 'x',
  Clip: 'clip(x, alpha, beta)',
  LeakyRelu: 'select(x, multiply(alpha, x), less(x, 0.0))',
  HardSigmoid: 'clip(alpha * x + beta, 0.0, 1.0)',
  HardSwish: 'multiply(x, clip(alpha * x + beta, 0.0, 1.0))',
  Silu: 'multiply(x, sigmoid(alpha * x))',
  Gelu: 'gelu(x)',
  GeluTanh: 'gelu_by_tanh(x)',
  Sigmoid: 'sigmoid(x)',
  Tanh: 'hyperbolic_tangent(x)',
  Erf: 'error_function(x)',
  Exp: 'exponential(x)',
  Log: 'logarithm(x)',
  Sqrt: 'square_root(x)',
  Reciprocal: 'divide(1.0, x)',
  Neg: 'negated_if(x, true)',
  Abs: 'size_of(x)',
  Sign: 'select(with_sign(1.0, x), x, is_zero(x) | is_nan(x))',
  Floor: 'select(x, floor(x), is_finite(x))',
  Ceil: 'select(x, ceil(x), is_finite(x))',
  Round: 'select(x, round(x), is_finite(x))',
  Elu: 'multiply(beta, select(x, alpha * exponential_minus_one(x), less(x, 0.0)))',
  Softplus: 'softplus(x)',
  Mish: 'multiply(x, hyperbolic_tangent(softplus(x)))',
  Sin: 'sine_and_cosine(x).x',
  Cos: 'sine_and_cosine(x).y',
  Tan: 'tangent(x)',
  Asin: 'angle_of(x, other_side(x))',
  Acos: 'angle_of(other_side(x), x)',
  Atan: 'angle_of(x, 1.0)',
  Sinh: 'hyperbolic_sine(x)',
  Cosh: 'add(half_exponential(x), half_exponential(-x))',
  Asinh: 'inverse_hyperbolic_sine(x)',
  Acosh: 'inverse_hyperbolic_cosine(x)',
  Atanh: 'with_sign(0.5 * logarithm_plus_one(divide(2.0 * size_of(x), 1.0 - size_of(x))), x)',
};
export type UnaryName = keyof typeof floatUnary;
export const unaryNames = Object.keys(floatUnary) as UnaryName[];

export const integerUnary: Partial<Record<UnaryName, string>> = {
  Identity: 'x',
  Clip: 'smaller64(larger64(x, integer_of(alpha)), integer_of(beta))',
  Neg: 'negated64_if(x, true)',
  Abs: 'size64(x)',
  Sign: 'smaller64(larger64(x, widen(-1)), widen(1))',
};

type Forms = readonly [float: string | undefined, integer: string | undefined];

/** Of `a` and `b`, in the order of BinaryOp in src/kernels/elementwise/binary_op.h. Comparisons give a bool. */
export const binary = {
  Add: ['add(a, b)', 'add64(a, b)'],
  Sub: ['add(a, negated_if(b, true))', 'subtract64(a, b)'],
  Mul: ['multiply(a, b)', 'multiply64(a, b)'],
  Div: ['divide(a, b)', 'checked_divide64(a, b).xy'],
  Pow: ['power(a, b)', 'power64(a, b)'],
  Max: ['larger(a, b)', 'larger64(a, b)'],
  Min: ['smaller(a, b)', 'smaller64(a, b)'],
  PRelu: ['select(a, multiply(a, b), less(a, 0.0))', 'select(a, multiply64(a, b), is_negative64(a))'],
  Mod: ['modulo(a, b)', 'modulo64(a, b)'],
  Remainder: ['remainder(a, b)', 'checked_divide64(a, b).zw'],
  Atan2: ['angle_of(a, b)', undefined],
  ShiftLeft: [undefined, 'shifted_left64(a, b.x)'],
  ShiftRight: [undefined, 'shifted_right64(a, b.x)'],
  And: [undefined, 'a & b'],
  Or: [undefined, 'a | b'],
  Xor: [undefined, 'a ^ b'],
  Equal: ['equal(a, b)', 'all(a == b)'],
  Less: ['less(a, b)', 'less64(a, b)'],
  LessOrEqual: ['less(a, b) | equal(a, b)', '!less64(b, a)'],
  Greater: ['less(b, a)', 'less64(b, a)'],
  GreaterOrEqual: ['less(b, a) | equal(a, b)', '!less64(a, b)'],
} satisfies Record<string, Forms>;
export type BinaryName = keyof typeof binary;
export const binaryNames = Object.keys(binary) as BinaryName[];
export const isComparison = (name: BinaryName) => binaryNames.indexOf(name) >= binaryNames.indexOf('Equal');

/** An element of a storage type as it is computed with: a float as it is, and an integer in 64 bits. */
export function widened(storage: string, element: string): string {
  if (storage === 'float32' || storage === 'int64') return element;
  return storage === 'uint32' ? `vec2u(u32(${element}), 0u)` : `widen(${element})`;
}

/** The other way, which wraps. */
export function narrowed(storage: string, value: string): string {
  if (storage === 'float32' || storage === 'int64') return value;
  if (storage === 'bool') return `i32(!is_zero64(${value}))`;
  const bits = `0u, ${storage.replace(/\D+/, '')}u`;
  return storage.startsWith('u')
    ? `i32(extractBits((${value}).x, ${bits}))`
    : `extractBits(i32((${value}).x), ${bits})`;
}

/** An unsigned 64-bit number that is ordered as the elements are, with NaN last. */
export function orderKey(storage: string, element: string): string {
  if (storage !== 'float32') return `order64(${widened(storage, element)})`;
  return `vec2u(0u, select(u32(order(${element})) ^ 0x80000000u, 0xffffffffu, is_nan(${element})))`;
}
