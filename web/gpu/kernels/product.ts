// The one matrix product, which serves MatMul, convolutions and recurrent layers.
import type { Dispatch, Operand, Uniforms } from '../device/dispatch.js';
import { offsetsFunction, repeat } from '../shaders/text.js';
import type { Epilogue } from './epilogue.js';
import type { Sizes } from './nodes.js';
import { coalesce, divideUp, roundUp } from './shapes.js';
import { type Step, threadsInGroup, workOfElement } from './step.js';
import { enoughThreads, type ProductSizes, type TileName, tiles } from './tiles.js';

/**
 * Where a product's elements lie. A *tap* is what one depth `k` means for every row. The source defines:
 *
 *     struct Row, struct Tap
 *     fn starts_of(matrix) -> vec2i           of the left and the right operand
 *     fn find_row(start, row) -> Row
 *     fn tap_at(matrix, k) -> Tap             for any k
 *     fn left_index(row, tap) -> i32          negative for a zero
 *     fn output_at(matrix, row) -> vec2i      the index and the bias's column of its first element; negative for none
 */
export interface Addressing {
  source: string;
  uniforms: Uniforms;
  /** Whether there are zeros within the depth too. */
  hasPadding?: boolean;
}

/** Some WGSL, with what it reads. */
export interface Part {
  source: string;
  reads?: Record<string, Operand>;
  uniforms?: Uniforms;
}

/** It defines `fn weights(start, k, column) -> Block`, for a `k` within the depth and any column. */
export interface Weights extends Part {
  isByColumn?: boolean;
}

/**
 * It defines the types and the functions of them that tiles.ts lists, and:
 *
 *     fn padding() -> Element               what stands for a zero in the left operand
 *     fn left_of(elements) -> Left
 *     fn totals(matrix, column, sums)       the vector that the epilogue takes
 */
export type Arithmetic = Part;

const floatArithmetic: Arithmetic = {
  source: /* wgsl */ `
alias Left = vec4f;
alias Block = mat4x4f;
alias Sums = vec4f;
// By rows, so that neighbouring threads use different banks.
var<workgroup> rights: array<vec4f, 256>;
fn stash(index: i32, block: Block) { ${repeat(4, (row) => `rights[${64 * row} + index] = block[${row}];`, ' ')} }
fn fetch(index: i32) -> Block { return Block(${repeat(4, (row) => `rights[${64 * row} + index]`, ', ')}); }
fn padding() -> f32 { return 0.0; }
fn left_of(elements: vec4f) -> Left { return elements; }
fn accumulate(sums: Sums, block: Block, left: Left) -> Sums { return sums + block * left; }
fn added(a: Sums, b: Sums) -> Sums { return a + b; }
fn totals(matrix: i32, column: i32, sums: Sums) -> vec4f { return sums; }`,
};

/** Floats that are so many elements apart along the depth and along a row. With four lanes, one of the two is 1. */
export function stridedWeights(
  w: Operand,
  [depthStride, columnStride]: readonly [number, number],
  isByColumn = false,
): Weights {
  const byColumn = (column: number) => `w(start + min(column + ${column}, p.columns - 1) * p.right_column_stride + k)`;
  const row =
    w.lanes === 4
      ? 'w(at + min(column, (p.columns - 1) & ~3))'
      : `vec4f(${repeat(4, (step) => `w(at + min(column + ${step}, p.columns - 1) * p.right_column_stride)`, ', ')})`;
  return {
    isByColumn,
    reads: { w },
    uniforms: { right_depth_stride: depthStride, right_column_stride: columnStride },
    source: isByColumn
      ? `fn weights(start: i32, k: i32, column: i32) -> Block { return transpose(Block(${repeat(4, byColumn, ', ')})); }`
      : /* wgsl */ `
fn weight_row(start: i32, k: i32, column: i32) -> vec4f {
  if is_ragged && k >= p.depth { return vec4f(); }
  let at = start + k * p.right_depth_stride;
  return ${row};
}
fn weights(start: i32, k: i32, column: i32) -> Block { return Block(${repeat(4, (step) => `weight_row(start, k + ${step}, column)`, ', ')}); }`,
  };
}

export interface Product extends Omit<ProductSizes, 'isByColumn'> {
  addressing: Addressing;
  /** It has four lanes if its elements lie in vectors along the depth. */
  x: Operand;
  weights: Weights;
  arithmetic?: Arithmetic;
  epilogue: Epilogue;
  /** Whether it has other numbers of rows for other inputs, as for each length of a text. */
  mayChangeRows?: boolean;
}

interface Matrices {
  batch: Sizes;
  leftStrides: Sizes;
  rightStrides: Sizes;
  /** Of the left operand, from row to row and along the depth. */
  strides: readonly [number, number];
  /** Of the output, of which the product may give only the columns from `firstColumn` on. */
  width: number;
  firstColumn?: number;
}

const denseSource = /* wgsl */ `${offsetsFunction('batch_offsets', 'batch', ['left_strides', 'right_strides'])}
alias Row = i32;
alias Tap = i32;
fn starts_of(matrix: i32) -> vec2i {
  let starts = batch_offsets(matrix);
  return vec2i(starts[0], starts[1]);
}
fn find_row(start: i32, row: i32) -> Row { return start + row * p.left_row_stride; }
fn tap_at(matrix: i32, k: i32) -> Tap { return select(k * p.left_depth_stride, -1, may_overshoot && k >= p.depth); }
fn left_index(row: Row, tap: Tap) -> i32 { return select(row + tap, -1, may_overshoot && tap < 0); }
fn output_at(matrix: i32, row: i32) -> vec2i { return vec2i((matrix * p.rows + row) * p.output_width, 0) + p.first_column; }`;

/** For a left operand that is strided matrices, and a dense output. */
export function denseAddressing({
  batch,
  leftStrides,
  rightStrides,
  strides,
  width,
  firstColumn = 0,
}: Matrices): Addressing {
  const [shape, left, right] = coalesce(batch, leftStrides, rightStrides);
  const [rowStride, depthStride] = strides;
  const uniforms = {
    batch: shape,
    left_strides: left,
    right_strides: right,
    left_row_stride: rowStride,
    left_depth_stride: depthStride,
    output_width: width,
    first_column: firstColumn,
  };
  return { source: denseSource, uniforms };
}

const wideLeft = (type: string) => /* wgsl */ `
alias Taps = Tap;
fn taps_at(matrix: i32, k: i32) -> Taps { return tap_at(matrix, k); }
fn left(row: Row, tap: Tap) -> Left {
  let at = left_index(row, tap);
  if (may_overshoot || has_padding) && at < 0 { return left_of(vec4<${type}>(padding())); }
  return left_of(x(at));
}`;

const narrowLeft = (type: string) => /* wgsl */ `
alias Taps = array<Tap, 4>;
fn taps_at(matrix: i32, k: i32) -> Taps { return Taps(${repeat(4, (step) => `tap_at(matrix, k + ${step})`, ', ')}); }
fn left(row: Row, taps: Taps) -> Left {
  let at = vec4i(${repeat(4, (step) => `left_index(row, taps[${step}])`, ', ')});
  return left_of(select(vec4(${repeat(4, (step) => `x(max(at[${step}], 0))`, ', ')}), vec4<${type}>(padding()), at < vec4i()));
}`;

const wideStore = 'finish(at.x, at.y, found);';
const narrowStore = /* wgsl */ `for (var lane = 0; lane < min(p.columns - column, 4); lane++) { finish(at.x + lane, at.y + lane, found[lane]); }`;

export function tiledProduct(product: Product, name: TileName): Dispatch {
  const { matrices, rows, columns, depth, addressing, x, weights, arithmetic = floatArithmetic, epilogue } = product;
  const tile = tiles[name];
  const covered = tile.cover({ ...product, isByColumn: weights.isByColumn });
  const [rowBlocks, columnBlocks] = [divideUp(rows, covered.rows), divideUp(columns, covered.columns)];
  const parts: Part[] = [addressing, weights, arithmetic, epilogue];
  const sizes = {
    rows,
    columns,
    depth,
    row_blocks: rowBlocks,
    column_blocks: columnBlocks,
    is_by_column: Number(weights.isByColumn === true),
  };
  return {
    threads: threadsInGroup,
    groups: matrices * rowBlocks * columnBlocks,
    work: matrices * rows * roundUp(columns, 4) * (depth + workOfElement),
    reads: Object.assign({ x }, ...parts.map(({ reads }) => reads)),
    writes: epilogue.writes,
    uniforms: Object.assign(sizes, covered.uniforms, ...parts.map(({ uniforms }) => uniforms)),
    source: /* wgsl */ `${parts.map(({ source }) => source).join('\n')}${(x.lanes === 4 ? wideLeft : narrowLeft)(x.type)}
const is_ragged = ${x.lanes !== 4};
const may_overshoot = is_ragged || ${tile.overshoots};
const has_padding = ${addressing.hasPadding === true};
fn row_at(start: i32, row: i32) -> Row { return find_row(start, min(row, p.rows - 1)); }
fn right(start: i32, k: i32, column: i32) -> Block {
  if ${tile.overshoots} && k >= p.depth { return Block(); }
  return weights(start, k, column);
}
fn store(matrix: i32, row: i32, column: i32, sums: Sums) {
  let first = output_at(matrix, row);
  if row >= p.rows || column >= p.columns || first.x < 0 { return; }
  let at = first + column;
  let found = totals(matrix, column, sums);
  ${epilogue.lanes === 4 ? wideStore : narrowStore}
}${tile.source}`,
  };
}

function chooseTile({ matrices, rows, columns }: ProductSizes, large: TileName): TileName {
  if (rows === 1) return 'row';
  if (matrices * divideUp(rows, 8) * divideUp(columns, 4) < enoughThreads / 2) return 'split';
  const covered = tiles[large].cover({ matrices, rows, columns, depth: 0 });
  const waste = (roundUp(rows, covered.rows) * roundUp(columns, covered.columns)) / (rows * columns);
  return waste < 1.25 ? large : 'registers';
}

export function addProduct(step: Step, product: Product): void {
  const { tile, isForced } = step.host.tuning;
  // A thread that reads its own columns would waste most of each line of the cache.
  const large = (product.weights.isByColumn && tile === 'registers' && !isForced ? 'staged' : tile) as TileName;
  const chosen = isForced ? large : chooseTile(product, large);
  step.add(tiledProduct(product, chosen));
  if (!product.mayChangeRows || isForced) return;
  const others = new Set([1, 2, 2 ** 20].map((rows) => chooseTile({ ...product, rows }, large)));
  for (const other of others) if (other !== chosen) step.expected.push(tiledProduct(product, other));
}
