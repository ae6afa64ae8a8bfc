// Makes one engine out of another that has most of its code. scripts/lib/engine-patch.js writes the patch.

/** Most of that code differs only in numbers: those of the functions that it calls, and the addresses of its data. */
export interface Patch {
  length: number;
  /** For each distinct operand of the base, in the order of `distinctKeys`, how much more it grows than the one before. */
  shifts: readonly number[];
  /** By turns, how many bytes are new, how far to jump in the base besides, and how many to copy from there. */
  steps: readonly number[];
}

/** The number after an opcode. Its key is the same wherever that opcode and number are. */
export interface Operand {
  key: number;
  start: number;
  end: number;
}

const call = 0x10;
/** No engine has larger addresses or more functions. */
const keyBytes = 4;

const isConstant = (opcode: number) => opcode === 0x41 || opcode === 0x42;

/** How many numbers follow the common opcodes. */
function numbersAfter(opcode: number, next: number): number {
  const isAccess = opcode >= 0x28 && opcode <= 0x3e;
  const isBranch = opcode === 0x0c || opcode === 0x0d;
  const isVariable = opcode >= 0x20 && opcode <= 0x24;
  // Vector instructions have a second opcode, and their loads and stores come first.
  if (opcode === 0xfd) return next <= 0x0b ? 3 : 1;
  return isAccess ? 2 : Number(isBranch || isVariable || isConstant(opcode) || opcode === call);
}

/** Takes all bytes for code. A false operand makes the patch a little longer, and never wrong. */
export function operandsOf(bytes: Uint8Array): Operand[] {
  const operands: Operand[] = [];
  for (let at = 0; at < bytes.length; ) {
    const opcode = bytes[at++] as number;
    for (let left = numbersAfter(opcode, bytes[at] ?? 0); left > 0 && at < bytes.length; left--) {
      const start = at;
      while ((bytes[at++] ?? 0) >= 0x80);
      // A small number is seldom an address.
      if (opcode !== call && at === start + 1) continue;
      const end = Math.min(at, start + keyBytes, bytes.length);
      let key = (opcode === call ? 0 : isConstant(opcode) ? 1 : 2) << (7 * keyBytes);
      for (let byte = start; byte < end; byte++) key |= ((bytes[byte] as number) & 0x7f) << (7 * (byte - start));
      operands.push({ key, start, end });
    }
  }
  return operands;
}

export const distinctKeys = (operands: Operand[]) => Int32Array.from(new Set(operands.map(({ key }) => key))).sort();

/** A copy with other operands, each in the room of the old one. */
export function renumber(bytes: Uint8Array, operands: Operand[], change: (key: number) => number): Uint8Array {
  const copy = new Uint8Array(bytes);
  for (const { key, start, end } of operands) {
    for (let at = start, rest = change(key); at < end; at++, rest >>= 7) {
      copy[at] = ((bytes[at] as number) & 0x80) | (rest & 0x7f);
    }
  }
  return copy;
}

export function shiftOperands(base: Uint8Array, shifts: readonly number[]): Uint8Array {
  const operands = operandsOf(base);
  const shifted = new Map<number, number>();
  let shift = 0;
  for (const [index, key] of distinctKeys(operands).entries()) {
    shift += shifts[index] as number;
    shifted.set(key, key + shift);
  }
  return renumber(base, operands, (key) => shifted.get(key) as number);
}

/** `news` are the bytes that the base lacks. */
export function applyPatch(
  base: Uint8Array,
  { length, shifts, steps }: Patch,
  news: Uint8Array,
): Uint8Array<ArrayBuffer> {
  const source = shiftOperands(base, shifts);
  const result = new Uint8Array(length);
  for (let step = 0, written = 0, taken = 0, distance = 0; step < steps.length; step += 3) {
    const [added = 0, jump = 0, copied = 0] = steps.slice(step, step + 3);
    result.set(news.subarray(taken, taken + added), written);
    taken += added;
    written += added;
    distance += jump;
    result.set(source.subarray(written + distance, written + distance + copied), written);
    written += copied;
  }
  return result;
}
