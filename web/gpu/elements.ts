// An element of fewer than 32 bits takes a word on the GPU, since WGSL can address nothing smaller.
import { type NumericType, storageOf } from '../tensors/element-types.js';

const isNarrow = (type: NumericType) => storageOf[type].bits < 32;

const viewOf = (type: NumericType, { buffer, byteOffset }: Uint8Array, count: number) =>
  new storageOf[type].array(buffer, byteOffset, count) as Int16Array;

export const bytesOnGpu = (type: NumericType, count: number) => (count * Math.max(storageOf[type].bits, 32)) / 8;

/** It may be the bytes themselves. */
export function toWords(type: NumericType, bytes: Uint8Array): Uint8Array {
  if (!isNarrow(type)) return bytes;
  return new Uint8Array(new Int32Array(viewOf(type, bytes, (8 * bytes.length) / storageOf[type].bits)).buffer);
}

/** `words` are those of the target's elements from `done` bytes on. */
export function fromWords(type: NumericType, words: Uint8Array, done: number, target: Uint8Array): void {
  if (!isNarrow(type)) target.set(words, done);
  else viewOf(type, target, (done + words.length) / 4).set(viewOf('int32', words, words.length / 4), done / 4);
}
