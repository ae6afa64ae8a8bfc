// The WGSL functions through which a shader reaches an operand, whichever bindings that lies in.
import { byLane, type Lanes, repeat, vectorOf } from '../shaders/text.js';
import { type Encoding, encodedBits, type WordType, wordsOf } from './dispatch.js';

/** What a binding is an array of. */
export type Unit = 'u32' | 'vec4u' | 'atomic<u32>';

export interface Access {
  name: string;
  type: WordType;
  lanes: Lanes;
  encoding: Encoding | undefined;
  unit: Unit;
  isWritten: boolean;
  /** One for each of its pages. */
  bindings: number[];
  /** Only some of its pages are bound, and what is written to the others is dropped. */
  isPartial: boolean;
}

export const declareBinding = (index: number, unit: Unit, isWritten: boolean) =>
  `@group(0) @binding(${index + 1}) var<storage, ${isWritten ? 'read_write' : 'read'}> buffer${index}: array<${unit}>;`;

/** Makes a statement about word `at`, given one about a unit of a binding. */
function onItsPage(
  { bindings, unit, isPartial }: Access,
  pageWords: number,
  statement: (unit: string) => string,
): string {
  const unitIn = (binding: number, word: string) => `buffer${binding}[${unit === 'vec4u' ? `${word} >> 2u` : word}]`;
  if (bindings.length === 1 && !isPartial) return statement(unitIn(bindings[0] as number, 'at'));
  const cases = bindings.map((binding, page) => {
    const selector = page === bindings.length - 1 && !isPartial ? 'default' : `case ${page}`;
    return `${selector} { ${statement(unitIn(binding, `(at & ${pageWords - 1})`))} }`;
  });
  return `switch at >> ${Math.log2(pageWords)}u { ${cases.join(' ')} ${isPartial ? 'default {}' : ''} }`;
}

function writeEncodedAccessors({ name, type, lanes, isWritten }: Access, encoding: Encoding): string {
  const bits = encodedBits[encoding];
  const [inWord, shift] = [32 / bits, Math.log2(32 / bits)];
  const isHalf = encoding === 'float16';
  const decoded = (word: string, place: string) =>
    isHalf
      ? `bitcast<${type}>(unpack2x16float(${word})[${place}])`
      : `i32(extractBits(${encoding.startsWith('u') ? word : `i32(${word})`}, u32(${place}) * ${bits}u, ${bits}u))`;
  const wordAt = (number: number) => `p.${name}_start + (index >> ${shift}u) + ${number}`;
  const code = (lane: number) =>
    isHalf ? `half_bits(bitcast<f32>(value[${lane}]))` : `(u32(value[${lane}]) & ${2 ** bits - 1}u)`;
  const packed = (number: number) =>
    repeat(inWord, (place) => `(${code(number * inWord + place)} << ${place * bits}u)`, ' | ');
  return /* wgsl */ `
fn ${name}_element(index: i32) -> ${type} { return ${decoded(`${name}_word(${wordAt(0)})`, `index & ${inWord - 1}`)}; }
fn ${name}(index: i32) -> ${vectorOf(type, lanes)} {
  ${
    lanes === 1
      ? `return ${name}_element(index);`
      : `${repeat(4 / inWord, (number) => `let word${number} = ${name}_word(${wordAt(number)});`, ' ')}
  return vec4(${repeat(4, (lane) => decoded(`word${lane >> shift}`, `${lane % inWord}`), ', ')});`
  }
}
${isWritten ? `fn set_${name}(index: i32, value: vec4<${type}>) { ${repeat(4 / inWord, (number) => `set_${name}_word(${wordAt(number)}, ${packed(number)});`, ' ')} }` : ''}`;
}

/**
 * Besides what `Operand` promises, `x_element(index)` reads one element at any index. An atomic operand has `x_add` and
 * `x_max(index, word, value)`, which give the word as it was, and `x_replace(index, word, expected, value)`.
 */
export function writeAccessors(access: Access, pageWords: number): string {
  const { name, type, lanes, unit, isWritten } = access;
  const on = (statement: (unit: string) => string) => onItsPage(access, pageWords, statement);
  const isAtomic = unit === 'atomic<u32>';
  const value = vectorOf(type, lanes);
  const words = wordsOf(type);
  const wordIn = (held: string) => (isAtomic ? `atomicLoad(&${held})` : unit === 'u32' ? held : `${held}[at & 3]`);
  const lane = (picked: string) => `index + ${picked[1] ?? 0}`;
  // The rows of an output that lies inside a Concat's have gaps between them.
  const skipGaps = `if p.${name}_gap != 0 { at += index / p.${name}_width * p.${name}_gap; }`;

  const readWord = /* wgsl */ `fn ${name}_word(at: i32) -> u32 { ${on((held) => `return ${wordIn(held)};`)} ${access.isPartial ? 'return 0u;' : ''} }`;
  const writeWord = /* wgsl */ `fn set_${name}_word(at: i32, word: u32) { ${on((held) => (isAtomic ? `atomicStore(&${held}, word);` : `${held} = word;`))} }`;
  if (access.encoding)
    return `\n${readWord}${isWritten ? writeWord : ''}${writeEncodedAccessors(access, access.encoding)}`;

  const reading = /* wgsl */ `
fn ${name}_at(index: i32) -> i32 {
  var at = index;
  ${isWritten ? skipGaps : ''}
  return p.${name}_start + at * ${words};
}
${readWord}
fn ${name}_element(index: i32) -> ${type} {
  let at = ${name}_at(index);
  return ${words === 2 ? `vec2u(${name}_word(at), ${name}_word(at + 1))` : `bitcast<${type}>(${name}_word(at))`};
}
fn ${name}(index: i32) -> ${value} {
  ${
    unit === 'vec4u' && !access.isPartial
      ? `let at = ${name}_at(index); ${on((held) => `return bitcast<${value}>(${held});`)}`
      : `return ${byLane(lanes, (picked) => `${name}_element(${lane(picked)})`)};`
  }
}`;
  if (!isWritten) return reading;

  if (unit === 'vec4u') {
    return /* wgsl */ `${reading}
fn set_${name}(index: i32, value: ${value}) { let at = ${name}_at(index); ${on((held) => `${held} = bitcast<vec4u>(value);`)} }`;
  }
  const setWord = (part: number) =>
    words === 2
      ? `set_${name}_word(${name}_at(index) + ${part}, value[${part}]);`
      : `set_${name}_word(${name}_at(index + ${part}), bitcast<u32>(value${lanes === 4 ? `[${part}]` : ''}));`;
  const writing = /* wgsl */ `${reading}
${writeWord}
fn set_${name}(index: i32, value: ${value}) { ${repeat(words * lanes, setWord, ' ')} }`;
  if (!isAtomic) return writing;

  const atWord = `let at = ${name}_at(index) + word;`;
  return /* wgsl */ `${writing}
fn ${name}_add(index: i32, word: i32, value: u32) -> u32 { ${atWord} ${on((held) => `return atomicAdd(&${held}, value);`)} }
fn ${name}_max(index: i32, word: i32, value: u32) -> u32 { ${atWord} ${on((held) => `return atomicMax(&${held}, value);`)} }
fn ${name}_replace(index: i32, word: i32, expected: u32, value: u32) -> bool {
  ${atWord} ${on((held) => `return atomicCompareExchangeWeak(&${held}, expected, value).exchanged;`)}
}`;
}
