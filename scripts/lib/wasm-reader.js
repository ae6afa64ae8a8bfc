/**
 * Reads a WebAssembly module from the first entry of one of its sections on.
 * @param {Buffer} wasm
 * @param {number} section Its id. The module must have it.
 */
export function readSection(wasm, section) {
  const preambleLength = 8;
  let offset = preambleLength;
  const number = () => {
    let value = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = wasm.readUInt8(offset++);
      value += (byte & 0x7f) * 2 ** shift;
      more = byte >= 0x80;
    }
    return value;
  };
  /** The bytes that follow their own count. */
  const counted = () => {
    const length = number();
    offset += length;
    return wasm.subarray(offset - length, offset);
  };
  while (number() !== section) counted();
  number();
  return { entries: number(), number, counted, offset: () => offset };
}
