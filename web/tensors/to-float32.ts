import { TenrecError } from '../base/error.js';
import { asStored, elementCount, type NumericType, storageOf, type TypedArray } from './element-types.js';
import type { Tensor } from './tensor.js';
import { checkTensor } from './tensor-check.js';

type Decoder = (bits: number) => number;

/** Decodes a sign, an exponent and a mantissa. `special` gives the infinities and NaN, which each format spells its way. */
function floatDecoder(
  exponentBits: number,
  mantissaBits: number,
  bias: number,
  special: (magnitude: number, negative: boolean) => number | undefined,
): Decoder {
  const signBit = 1 << (exponentBits + mantissaBits);
  const leadingBit = 1 << mantissaBits;
  const scales = Array.from({ length: 1 << exponentBits }, (_, exponent) => {
    return 2 ** (Math.max(exponent, 1) - bias - mantissaBits);
  });
  return (bits) => {
    const negative = bits >= signBit;
    const magnitude = bits & (signBit - 1);
    const exponent = magnitude >> mantissaBits;
    const significand = (bits & (leadingBit - 1)) + (exponent > 0 ? leadingBit : 0);
    const value = special(magnitude, negative) ?? significand * (scales[exponent] as number);
    return negative ? -value : value;
  };
}

const infinityAt = (infinity: number) => (magnitude: number) => {
  if (magnitude < infinity) return undefined;
  return magnitude === infinity ? Infinity : NaN;
};
const nanAtNegativeZero = (magnitude: number, negative: boolean) => (negative && magnitude === 0 ? NaN : undefined);

function decoderFor(type: NumericType): Decoder {
  switch (type) {
    case 'float16':
      return floatDecoder(5, 10, 15, infinityAt(0x7c00));
    case 'bfloat16':
      return floatDecoder(8, 7, 127, infinityAt(0x7f80));
    case 'float8e4m3fn':
      return floatDecoder(4, 3, 7, (magnitude) => (magnitude === 0x7f ? NaN : undefined));
    case 'float8e4m3fnuz':
      return floatDecoder(4, 3, 8, nanAtNegativeZero);
    case 'float8e5m2':
      return floatDecoder(5, 2, 15, infinityAt(0x7c));
    case 'float8e5m2fnuz':
      return floatDecoder(5, 2, 16, nanAtNegativeZero);
    case 'float8e8m0':
      return (bits) => (bits === 0xff ? NaN : 2 ** (bits - 127));
    case 'float4e2m1':
      return floatDecoder(2, 1, 1, () => undefined);
    case 'int4':
      return (bits) => (bits << 28) >> 28;
    case 'int2':
      return (bits) => (bits << 30) >> 30;
    default:
      return (bits) => bits;
  }
}

/** The elements of any numeric tensor as a new Float32Array. Decodes the types that come as raw bits. */
export function toFloat32(tensor: Tensor): Float32Array {
  checkTensor(tensor, 'the tensor');
  const { type, dims } = tensor;
  if (type === 'string') throw new TenrecError('invalid-input', 'a tensor of strings has no float32 values.');
  const data = asStored(type, tensor.data as TypedArray);
  const { bits, raw } = storageOf[type];
  if (!raw)
    return type.endsWith('int64')
      ? Float32Array.from(data as BigInt64Array, Number)
      : new Float32Array(data as Float32Array);

  const decode = decoderFor(type);
  const perItem = Math.max(1, 8 / bits);
  const values = new Float32Array(elementCount(dims));
  for (let index = 0; index < values.length; index++) {
    const item = data[Math.floor(index / perItem)] as number;
    values[index] = decode((item >> ((index % perItem) * bits)) & ((1 << bits) - 1));
  }
  return values;
}
