// Turns a linked engine into the files that the package ships.
import { ScriptError } from './commands.js';
import { readSection } from './wasm-reader.js';

const importSection = 2;
const functionImport = 0;
const memoryImport = 2;
const sharedBit = 2;

/**
 * Where the limits of the imported memory start.
 * @param {Buffer} wasm
 */
function memoryLimitsOffset(wasm) {
  const { entries, number, counted, offset } = readSection(wasm, importSection);
  for (let left = entries; left > 0; left--) {
    counted();
    counted();
    const kind = number();
    if (kind === memoryImport) return offset();
    if (kind !== functionImport) break;
    number();
  }
  throw new ScriptError('The engine must import its memory, and otherwise only functions.');
}

/**
 * A custom section with this name, by which a compiled module can tell which build it is.
 * @param {string} name
 */
function label(name) {
  /** @param {Buffer} bytes Fewer than 128, so that one byte holds their count. */
  const counted = (bytes) => Buffer.concat([Buffer.of(bytes.length), bytes]);
  return Buffer.concat([Buffer.of(0), counted(counted(Buffer.from(`tenrec.${name}`)))]);
}

/**
 * An engine is linked for shared memory. Its twin for one thread is the same code, since atomic instructions work on
 * any memory, with the one bit cleared that says the memory is shared.
 * @param {Buffer} linked
 */
function unshared(linked) {
  const twin = Buffer.from(linked);
  const offset = memoryLimitsOffset(linked);
  twin.writeUInt8(linked.readUInt8(offset) & ~sharedBit, offset);
  return twin;
}

/**
 * @param {string} build
 * @param {Buffer} linked
 */
export const engineFiles = (build, linked) => ({
  [`engine-${build}.wasm`]: Buffer.concat([unshared(linked), label(build)]),
  [`engine-${build}-threads.wasm`]: Buffer.concat([linked, label(build), label('threads')]),
});

/** @param {Buffer} linked */
export const editorFiles = (linked) => ({
  'editor.wasm': Buffer.concat([unshared(linked), label('simd'), label('editor')]),
});

/** @param {Buffer} linked */
export const converterFiles = (linked) => ({ 'converter.wasm': unshared(linked) });
