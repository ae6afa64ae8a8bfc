// Weights of 2, 4 or 8 bits. They stay as the file has them, column after column, and become floats only in registers.
import type { Operand } from '../device/dispatch.js';
import { widened } from '../shaders/expressions.js';
import { byLane, repeat } from '../shaders/text.js';
import { epilogueOf, type HasEpilogue, inputSlot, weightSlot } from './epilogue.js';
import type { Sizes } from './nodes.js';
import { addProduct, denseAddressing, type Part } from './product.js';
import { areFours, aroundAxis, countOf, divideUp, lanesIf, roundUp } from './shapes.js';
import { forEach, type Operator, type Operators, type Step, workOfElement } from './step.js';
import { eachTerm, inTeams, sharing } from './teams.js';

interface MatMulNBits extends HasEpilogue {
  depth: number;
  columns: number;
  bits: number;
  blockSize: number;
  levels: Sizes;
}

const [scaleSlot, zeroPointSlot, blockIndexSlot] = [4, 5, 6];

/** Up to here each row reads the weights for itself, which beats sharing them in tiles. */
const mostTokenRows = 2;

/** An input of bytes, four to a word. One that is computed has a word for each, and so is packed on each run. */
function packedBytes(step: Step, slot: number): Operand {
  const bytes = step.input(slot);
  const count = divideUp(bytes.count, 4);
  if (bytes.encoding) return { ...bytes, count, encoding: undefined };
  const words = step.scratch(count, 'i32');
  const source = `fn compute(index: i32) { set_y(index, i32(packed_bytes(${byLane(4, (lane) => `x(min(4 * index + ${lane[1]}, p.last))`)}))); }`;
  step.add(
    forEach(count, 1, { source, reads: { x: bytes }, writes: { y: words }, uniforms: { last: bytes.count - 1 } }),
  );
  return words;
}

/** Gives a shader `coding_of(column, k)`, and `decoded(bits, coding)`, which makes four weights of the lowest bits. */
function coding(step: Step<MatMulNBits>, codes: Operand): Required<Part> {
  const { depth, bits, blockSize, levels } = step.node.parameters;
  const blocks = divideUp(depth, blockSize);
  const zeroPoints = step.node.inputs[zeroPointSlot] && step.input(zeroPointSlot);
  const zeroPoint = {
    none: `${2 ** (bits - 1)}.0`,
    f32: 'zero_points(column * p.blocks + block)',
    i32: `f32(extractBits(u32(zero_points(column * p.zero_bytes + block * ${bits} / 8)), u32(block * ${bits} % 8), ${bits}u))`,
  }[(zeroPoints?.type ?? 'none') as 'none'];
  const hasLevels = levels.length > 0;
  // With levels, a byte's high code comes first.
  const shifts = (hasLevels ? [1, 0, 3, 2] : [0, 1, 2, 3]).map((place) => `${place * bits}u`);
  return {
    reads: { codes, scales: step.input(scaleSlot), ...(zeroPoints && { zero_points: zeroPoints }) },
    uniforms: {
      blocks,
      block_shift: Math.log2(blockSize),
      column_words: (blocks * blockSize * bits) / 32,
      zero_bytes: divideUp(blocks * bits, 8),
      ...(hasLevels && { levels: [...new Int32Array(Float32Array.from(levels).buffer)] }),
    },
    source: /* wgsl */ `
struct Coding { scale: f32, zero_point: f32 }
fn coding_of(column: i32, k: i32) -> Coding {
  let block = k >> u32(p.block_shift);
  return Coding(scales(column * p.blocks + block), ${zeroPoint});
}
fn decoded(bits: u32, coding: Coding) -> vec4f {
  let found = vec4i((vec4u(bits) >> vec4u(${shifts})) & vec4u(${2 ** bits - 1}u));
  return ${hasLevels ? byLane(4, (lane) => `bitcast<f32>(levels(found${lane}))`) : 'vec4f(found) - coding.zero_point'};
}`,
  };
}

/** A team takes four columns, and its members read neighbouring vectors of codes. */
function planToken(step: Step<MatMulNBits>, rows: number, codes: Operand): void {
  const { depth, columns, bits, blockSize } = step.node.parameters;
  const lanes = lanesIf(blockSize * bits >= 128);
  const [inWord, inTerm] = [32 / bits, (32 * lanes) / bits];
  const part = coding(step, { ...codes, lanes });
  const epilogue = epilogueOf(step, 1);
  const quads = divideUp(columns, 4);
  const eachColumn = (statement: (column: number) => string) => repeat(4, statement, ' ');
  const addQuad = (quad: number) => {
    const word = lanes === 4 ? `[${Math.floor((4 * quad) / inWord)}]` : '';
    const shift = (4 * quad * bits) % 32;
    return /* wgsl */ `if k + ${4 * quad} < p.depth {
      let left = x(row * p.depth + k + ${4 * quad});
      ${eachColumn((column) => `sums[${column}] += dot(left, decoded(u32(words${column}${word}) >> ${shift}u, coding${column}));`)}
    }`;
  };
  const dispatch = inTeams(
    { rows: rows * quads, terms: divideUp(depth, inTerm), areAdjacent: true },
    {
      reads: { x: step.input(inputSlot, 4), ...part.reads, ...epilogue.reads },
      writes: epilogue.writes,
      uniforms: { ...part.uniforms, ...epilogue.uniforms, depth, columns, quads },
      source: /* wgsl */ `${part.source}${epilogue.source}${sharing('team_sum', 'vec4f', 'a + b')}
fn reduce(seat: Seat) {
  var row = seat.row;
  let first = 4 * take(&row, p.quads);
  let columns = min(first + vec4i(0, 1, 2, 3), vec4i(p.columns - 1));
  var totals = vec4f();
  ${eachTerm()} {
    let k = term * ${inTerm};
    ${eachColumn((column) => `let words${column} = codes(columns[${column}] * p.column_words + ${lanes} * term); let coding${column} = coding_of(columns[${column}], k);`)}
    var sums = vec4f();
    ${repeat(inTerm / 4, addQuad)}
    totals += sums * ${byLane(4, (lane) => `coding${lane[1]}.scale`)};
  }
  totals = team_sum(seat, totals);
  for (var lane = 0; lane < min(p.columns - first, 4) && seat.is_leader; lane++) {
    finish(row * p.columns + first + lane, first + lane, totals[lane]);
  }
}`,
    },
  );
  step.add({ ...dispatch, work: 8 * rows * columns * depth });
}

function planPrompt(step: Step<MatMulNBits>, rows: number, codes: Operand): void {
  const { depth, columns, bits } = step.node.parameters;
  const part = coding(step, codes);
  const source = /* wgsl */ `${part.source}
fn column_at(column: i32, k: i32) -> vec4f {
  let coding = coding_of(column, k);
  let bits = u32(codes(column * p.column_words + k / ${32 / bits})) >> u32(k % ${32 / bits} * ${bits});
  return decoded(bits, coding) * coding.scale;
}
fn weights(start: i32, k: i32, column: i32) -> Block {
  return transpose(Block(${repeat(4, (step) => `column_at(min(column + ${step}, p.columns - 1), k)`, ', ')}));
}`;
  addProduct(step, {
    matrices: 1,
    rows,
    columns,
    depth,
    addressing: denseAddressing({ batch: [], leftStrides: [], rightStrides: [], strides: [depth, 1], width: columns }),
    x: step.input(inputSlot, lanesIf(areFours(depth))),
    weights: { ...part, source, isByColumn: true },
    epilogue: epilogueOf(step, lanesIf(areFours(columns))),
  });
}

const matMulNBits: Operator<MatMulNBits> = {
  refusal: ({ inputs }) => (inputs[blockIndexSlot] ? 'the GPU takes no g_idx' : undefined),
  packing: (_, slot) => (slot === weightSlot || slot === scaleSlot || slot === zeroPointSlot ? 'as-stored' : undefined),
  plan(step) {
    const { depth, columns } = step.node.parameters;
    const rows = countOf(step.node.outputs[0]) / columns;
    const isToken = rows <= mostTokenRows && areFours(depth) && !step.host.tuning.isForced;
    (isToken ? planToken : planPrompt)(step, rows, packedBytes(step, weightSlot));
  },
};

interface GatherBlockQuantized {
  shape: Sizes;
  gatherAxis: number;
  quantizeAxis: number;
  blockSize: number;
  bits: number;
  isSigned: number;
  isPadded: number;
}

const gatherBlocks: Operator<GatherBlockQuantized> = {
  refusal: ({ parameters }) =>
    parameters.shape.reduce((all, size) => all * size) < 2 ** 31
      ? undefined
      : 'the GPU takes a table of under 2^31 codes',
  packing: (_, slot) => (slot === 1 ? undefined : 'as-stored'),
  plan(step) {
    const { shape, gatherAxis, quantizeAxis, blockSize, bits, isSigned, isPadded } = step.node.parameters;
    const [, limit, run] = aroundAxis(shape, gatherAxis);
    const [, length, inner] = aroundAxis(shape, quantizeAxis);
    const blocks = divideUp(length, blockSize);
    const [indices, y] = [step.input(1), step.output()];
    const zeroPoints = step.node.inputs[3] && step.input(3, 1, 'i32');
    const codeAt = (name: string, index: string) =>
      `i32(extractBits(${isSigned ? 'i32' : 'u32'}(${name}(${index} / ${8 / bits})), u32(${index} % ${8 / bits} * ${bits}), ${bits}u))`;
    step.add(
      forEach(y.count, 1, {
        work: 2 * y.count * workOfElement,
        reads: { codes: step.input(0), indices, scales: step.input(2), ...(zeroPoints && { zero_points: zeroPoints }) },
        writes: { y },
        uniforms: {
          limit,
          run,
          length,
          inner,
          blocks,
          tuples: indices.count,
          block_size: Math.min(blockSize, length),
          padded_blocks: isPadded ? roundUp(blocks, 8 / bits) : blocks,
        },
        source: /* wgsl */ `
fn compute(index: i32) {
  var rest = index;
  let within = take(&rest, p.run);
  let given = ${widened(step.given(1).storage, 'indices(take(&rest, p.tuples))')};
  let position = select(given, add64(given, widen(p.limit)), is_negative64(given));
  if !less_unsigned64(position, widen(p.limit)) { set_y(index, 0.0); return; }
  let at = (rest * p.limit + i32(position.x)) * p.run + within;
  var outer = at;
  let inner = take(&outer, p.inner);
  let block = take(&outer, p.length) / p.block_size;
  let zero_at = (outer * p.padded_blocks + block) * p.inner + inner;
  let zero_point = ${zeroPoints ? codeAt('zero_points', 'zero_at') : isPadded ? 2 ** (bits - 1) : 0};
  set_y(index, f32(${codeAt('codes', 'at')} - zero_point) * scales((outer * p.blocks + block) * p.inner + inner));
}`,
      }),
    );
  },
};

export const lowBitOperators: Operators = { MatMulNBits: matMulNBits, GatherBlockQuantized: gatherBlocks };
