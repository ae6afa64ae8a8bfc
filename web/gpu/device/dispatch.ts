// What a kernel asks of the GPU. It says nothing of bindings, which follow from where its operands turn out to lie.
import type { Lanes } from '../shaders/text.js';
import type { Allocation } from './memory.js';

/** How a shader sees an element. Anything of up to 32 bits takes a word, and anything of 64 bits two. */
export type WordType = 'f32' | 'i32' | 'vec2u';

export const wordsOf = (type: WordType) => (type === 'vec2u' ? 2 : 1);

/** Elements that share words, as they do in a file. A shader sees a half as the float32 that it stands for. */
export const encodedBits = { float16: 16, int8: 8, uint8: 8, int16: 16, uint16: 16 };
export type Encoding = keyof typeof encodedBits;

/** An operand `x` gives its shader `x(index)`, and `set_x(index, value)` if it is written. See accessors.ts for more. */
export interface Operand {
  /** The number of one of the step's addresses, or memory of the back end's own. An operand without elements has none. */
  place: number | Allocation | undefined;
  /** From there, in bytes. */
  offset?: number;
  count: number;
  type: WordType;
  /** With 4, an index is a multiple of that, and a value is a vector. */
  lanes?: Lanes;
  isAtomic?: boolean;
  /** One that is written has four lanes, and room for the whole of its last vector. */
  encoding?: Encoding | undefined;
}

export const bytesOfElement = ({ type, encoding }: Pick<Operand, 'type' | 'encoding'>) =>
  encoding ? encodedBits[encoding] / 8 : 4 * wordsOf(type);

/** A number is an `i32`. A list `sizes` gives its shader `sizes(index)` and `p.sizes_length`. The rest are fields of `p`. */
export type Uniform = number | { f32: number } | { vec3i: readonly number[] } | readonly number[];
export type Uniforms = Record<string, Uniform>;

export interface Dispatch {
  /** It defines `fn main(group: i32, thread: i32)`. */
  source: string;
  threads: number;
  groups: number;
  /** About its time, in multiplications. */
  work: number;
  reads: Record<string, Operand>;
  writes: Record<string, Operand>;
  uniforms: Uniforms;
  /** Words the error, if the shader may call `report`. */
  fault?(value: bigint, limit: number): string;
  /** Whether the memory plan has made it needless. */
  isDone?(addresses: ArrayLike<number>): boolean;
}
