// Usage: node scripts/order-functions.js ENGINE.mjs
// Runs after the link. Puts the engine's similar functions side by side, which takes a twentieth off its gzipped size
// and changes no code, and renumbers its symbol map to match.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { main, outputOf, run } from './lib/commands.js';
import { similarityOrder } from './lib/similarity-order.js';
import { readSection } from './lib/wasm-reader.js';

const customSection = 0;
const codeSection = 10;
const functionNames = 1;
/** The link leaves the most called functions first, where a call takes one byte less. They stay there. */
const shortIndices = 128;
const features = [
  'bulk-memory',
  'exception-handling',
  'multivalue',
  'nontrapping-float-to-int',
  'reference-types',
  'relaxed-simd',
  'simd',
  'threads',
];

/** @param {Buffer} wasm */
function functionBodies(wasm) {
  const { entries, counted } = readSection(wasm, codeSection);
  return Array.from({ length: entries }, counted);
}

/**
 * @param {number} value
 * @returns {number[]}
 */
const encode = (value) => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...encode(value >>> 7)]);
/** @param {number[]} bytes */
const withLength = (bytes) => [...encode(bytes.length), ...bytes];
/** @param {string} text */
const encodeText = (text) => withLength([...Buffer.from(text)]);

/**
 * Binaryen can be told an order only through names, so this names each function for its place in `order`.
 * @param {number[]} order
 */
function nameSection(order) {
  const names = order
    .map((index, place) => ({ index, name: String(place).padStart(6, '0') }))
    .sort((a, b) => a.index - b.index)
    .flatMap(({ index, name }) => [...encode(index), ...encodeText(name)]);
  const content = [...encodeText('name'), functionNames, ...withLength([...encode(order.length), ...names])];
  return Buffer.from([customSection, ...withLength(content)]);
}

await main(() => {
  const [, , glueFile = ''] = process.argv;
  const wasmFile = glueFile.replace(/\.mjs$/, '.wasm');
  const symbolFile = `${glueFile}.symbols`;
  const wasm = readFileSync(wasmFile);
  const symbols = readFileSync(symbolFile, 'utf8').trimEnd().split('\n');

  const bodies = functionBodies(wasm);
  const imports = symbols.length - bodies.length;
  const kept = Math.max(imports, shortIndices);
  const order = [...Array(kept).keys(), ...similarityOrder(bodies.slice(kept - imports)).map((index) => kept + index)];

  writeFileSync(wasmFile, Buffer.concat([wasm, nameSection(order)]));
  // Without the second and third options, Binaryen would write the same code at greater length.
  const passes = ['--reorder-functions-by-name', '--optimize-level=3', '--optimize-stack-ir'];
  const wasmOpt = join(outputOf('em-config', ['BINARYEN_ROOT']), 'bin/wasm-opt');
  run(wasmOpt, [wasmFile, '-o', wasmFile, ...passes, ...features.map((feature) => `--enable-${feature}`)]);
  writeFileSync(
    symbolFile,
    order.map((index, place) => `${symbols[index]?.replace(/^\d+/, String(place))}\n`).join(''),
  );
});
