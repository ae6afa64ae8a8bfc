// Attention in tiles, with a running softmax, so that no scores reach memory. src/kernels/attention/attention.h has its meaning.
//
// A *row* is a query of one head. The heads that share their keys lie side by side among the rows, and so share each key that
// is read. Each four rows have a *band* of threads, in which a thread scores four keys of a tile, and then sums some vectors of
// the values. One token has too few rows to fill a GPU, so its keys are cut into *parts*, which a second dispatch merges.
import { Failure } from '../device/failure.js';
import { byLane, type Lanes, repeat } from '../shaders/text.js';
import type { SizedValue, Sizes } from './nodes.js';
import { broadcastStrides, divideUp, isAlwaysFours, lanesIf, lastOf } from './shapes.js';
import { forEach, type Operator, type Operators } from './step.js';

interface Attention {
  scale: number;
  cap: number;
  causal: number;
  window: number;
  zeroMaskedRows: number;
  zeroNanRows: number;
  maskReplaces: number;
  /** Of the queries, the keys, the values and the result: where its batch, head, row and feature axes lie. */
  layouts: [Sizes, Sizes, Sizes, Sizes];
}

const [querySlot, keySlot, valueSlot, maskSlot, lengthSlot, sinkSlot] = [0, 1, 2, 3, 4, 5];
const threads = 64;
const enoughGroups = 512;

/** The sizes and the strides of the batch, the heads and the rows. */
function axesOf({ dims }: SizedValue, layout: Sizes = [0, 1, 2]) {
  const pick = (list: Sizes) => layout.slice(0, 3).map((place) => list[place]) as [number, number, number];
  return { sizes: pick([1, 1, 1, 1, ...dims].slice(-4)), strides: { vec3i: pick(broadcastStrides(dims, 4)) } };
}

const byRow = (scalar: (row: string) => string) => byLane(4, scalar);

/** Four features of a row, with zeros past its `size`. */
const loader = (name: string, lanes: Lanes) => /* wgsl */ `
fn ${name}_four(start: i32, first: i32, size: i32) -> vec4f {
  ${
    lanes === 4
      ? `return ${name}(start + min(first, size - 4));`
      : `let at = first + vec4i(0, 1, 2, 3);
  return select(vec4f(), ${byLane(4, (lane) => `${name}(start + min(at${lane}, size - 1))`)}, at < vec4i(size));`
  }
}`;

const softmaxSource = /* wgsl */ `
fn weight_of(score: f32, peak: f32) -> f32 { return select(exponential(add(score, -peak)), 0.0, is_minus_infinity(score)); }
fn result_of(sum: f32, total: f32) -> f32 {
  if less(0.0, total) { return sum / total; }
  return select(nan(), 0.0, p.zero_nan_rows != 0 || (is_zero(total) && p.zero_masked_rows != 0));
}`;

/** For each part, `parts` has the sums in the result's order, and then a peak and a total for each row. */
const mergeSource = /* wgsl */ `${softmaxSource}
fn compute(index: i32) {
  let own = p.count + 2 * (index / p.value_size);
  var peak = minus_infinity();
  for (var part = 0; part < p.parts; part++) { peak = larger(peak, parts(part * p.part_size + own)); }
  var sum = 0.0;
  var total = 0.0;
  for (var part = 0; part < p.parts; part++) {
    let weight = weight_of(parts(part * p.part_size + own), peak);
    sum += weight * parts(part * p.part_size + index);
    total += weight * parts(part * p.part_size + own + 1);
  }
  set_y(index, result_of(sum, total));
}`;

interface Form {
  lanes: Lanes;
  band: number;
  vectors: number;
  hasCap: boolean;
  hasExtras: boolean;
  isInParts: boolean;
}

const attentionSource = ({ lanes, band, vectors, hasCap, hasExtras, isInParts }: Form) => /* wgsl */ `${softmaxSource}
${['q', 'k', 'v'].map((name) => loader(name, lanes)).join('')}
const band = ${band};
const tile = 4 * band;
var<workgroup> board: array<vec4f, ${threads}>;
var<workgroup> weights: array<vec4f, ${4 * threads}>;
var<workgroup> shared_length: i32;

fn keys_in_use(batch: i32) -> i32 {
  ${
    hasExtras
      ? `if p.has_lengths == 0 { return p.keys; }
  let length = lengths(batch);
  if less_unsigned64(widen(p.usable), length) { report(length, p.usable); return 0; }
  return i32(length.x);`
      : 'return p.keys;'
  }
}
// The keys that a query sees end here, and begin at \`begin_for\` that.
fn end_for(query: i32, used: i32) -> i32 {
  if p.causal == 0 { return used; }
  if p.has_lengths != 0 && used < p.queries { return min(used, query + 1); }
  return max(used - (p.queries - 1 - query), 0);
}
fn begin_for(end: i32) -> i32 { return select(0, max(end - p.window, 0), p.window > 0); }
fn score_of(product: f32, mask_start: i32, key: i32, end: i32) -> f32 {
  if key >= end || key < begin_for(end) { return minus_infinity(); }
  var score = product * p.scale;
  ${hasCap ? 'score = p.cap * hyperbolic_tangent(score / p.cap);' : ''}
  if p.has_mask == 0 { return score; }
  let shift = mask(mask_start + key * p.mask_step);
  return select(add(score, shift), shift, p.mask_replaces != 0 && !is_zero(shift));
}
fn peaks_of(a: vec4f, b: vec4f) -> vec4f { return ${byRow((row) => `larger(a${row}, b${row})`)}; }
fn weights_of(scores: vec4f, peaks: vec4f) -> vec4f { return ${byRow((row) => `weight_of(scores${row}, peaks${row})`)}; }
fn store(row_start: i32, part: i32, first: i32, sums: vec4f, peak: f32, total: f32) {
  let start = part * p.part_size + row_start;
  let result = ${isInParts ? 'sums' : byLane(4, (lane) => `result_of(sums${lane}, total)`)};
  ${
    isInParts
      ? `let own = part * p.part_size + p.count + 2 * (row_start / p.value_size);
  if first == 0 { set_y(own, peak); set_y(own + 1, total); }`
      : ''
  }
  ${
    lanes === 4 && !isInParts
      ? 'if first < p.value_size { set_y(start + first, result); }'
      : 'for (var lane = 0; lane < min(p.value_size - first, 4); lane++) { set_y(start + first + lane, result[lane]); }'
  }
}

fn main(group: i32, thread: i32) {
  var batch = group;
  let lane = thread % band;
  let part = take(&batch, p.parts);
  let first_feature = 4 * (take(&batch, p.feature_blocks) * ${vectors} * band + lane);
  let first_row = take(&batch, p.row_blocks) * ${(4 * threads) / band};
  let key_head = take(&batch, p.key_heads);
  let own_row = first_row + thread / band * 4;
  let rows = min(own_row + vec4i(0, 1, 2, 3), vec4i(p.rows - 1));
  let queries = rows / p.heads_per_key;
  let heads = key_head * p.heads_per_key + rows % p.heads_per_key;
  let query_starts = batch * p.q_strides.x + heads * p.q_strides.y + queries * p.q_strides.z;
  let mask_starts = batch * p.mask_strides.x + heads * p.mask_strides.y + queries * p.mask_strides.z;
  let key_start = batch * p.k_strides.x + key_head * p.k_strides.y;
  let value_start = batch * p.v_strides.x + key_head * p.v_strides.y;

  if thread == 0 { shared_length = keys_in_use(batch); }
  let used = workgroupUniformLoad(&shared_length);
  let ends = ${byRow((row) => `end_for(queries${row}, used)`)};
  let earliest = begin_for(end_for(first_row / p.heads_per_key, used));
  let latest = end_for((min(first_row + ${(4 * threads) / band}, p.rows) - 1) / p.heads_per_key, used);
  let span = (latest - earliest + p.parts * tile - 1) / (p.parts * tile) * tile;
  let begin = earliest + part * span;
  let end = min(begin + span, latest);

  var peaks = vec4f(minus_infinity());
  var totals = vec4f();
  ${hasExtras ? `if p.has_sinks != 0 && part == 0 { peaks = ${byRow((row) => `sinks(heads${row})`)}; totals = weights_of(peaks, peaks) * f32(lane == 0); }` : ''}
  ${repeat(vectors, (vector) => `var sums${vector} = mat4x4f();`)}
  let leader = thread - lane;
  for (var first_key = begin; first_key < end; first_key += tile) {
    let keys = first_key + lane + band * vec4i(0, 1, 2, 3);
    let key_starts = key_start + min(keys, vec4i(end - 1)) * p.k_strides.z;
    var scores = mat4x4f();
    for (var feature = 0; feature < p.key_size; feature += 4) {
      let block = mat4x4f(${repeat(4, (row) => `q_four(query_starts[${row}], feature, p.key_size)`, ', ')});
      ${repeat(4, (key) => `scores[${key}] += k_four(key_starts[${key}], feature, p.key_size) * block;`)}
    }
    ${repeat(4, (key) => `scores[${key}] = ${byRow((row) => `score_of(scores[${key}]${row}, mask_starts${row}, keys[${key}], ends${row})`)};`)}
    board[thread] = peaks_of(peaks_of(scores[0], scores[1]), peaks_of(scores[2], scores[3]));
    workgroupBarrier();

    let earlier = peaks;
    for (var other = 0; other < band; other++) { peaks = peaks_of(peaks, board[leader + other]); }
    let fading = weights_of(earlier, peaks);
    totals *= fading;
    ${repeat(4, (key) => `{ let found = weights_of(scores[${key}], peaks); weights[4 * leader + ${key} * band + lane] = found; totals += found; }`)}
    workgroupBarrier();

    ${repeat(vectors, (vector) => repeat(4, (row) => `sums${vector}[${row}] *= fading[${row}];`, ' '))}
    for (var key = 0; key < min(tile, end - first_key); key++) {
      let found = weights[4 * leader + key];
      let start = value_start + (first_key + key) * p.v_strides.z;
      ${repeat(
        vectors,
        (vector) => `let value${vector} = v_four(start, first_feature + ${4 * vector} * band, p.value_size);
      ${repeat(4, (row) => `sums${vector}[${row}] += found[${row}] * value${vector};`, ' ')}`,
      )}
    }
  }

  board[thread] = totals;
  workgroupBarrier();
  totals = vec4f();
  for (var other = 0; other < band; other++) { totals += board[leader + other]; }
  let starts = batch * p.y_strides.x + heads * p.y_strides.y + queries * p.y_strides.z;
  for (var row = 0; row < min(p.rows - own_row, 4); row++) {
    ${repeat(vectors, (vector) => `store(starts[row], part, first_feature + ${4 * vector} * band, sums${vector}[row], peaks[row], totals[row]);`)}
  }
}`;

const attention: Operator<Attention> = {
  plan(step) {
    const { inputs, outputs, parameters } = step.node;
    const axesAt = (slot: number) => axesOf(step.given(slot), parameters.layouts[slot]);
    const y = axesOf(outputs[0], parameters.layouts[3]);
    const [batches, heads, queries] = y.sizes;
    const [, keyHeads, keys] = axesAt(valueSlot).sizes;
    const [keySize, valueSize] = [lastOf(step.given(keySlot).dims), lastOf(outputs[0].dims)];
    const mask = inputs[maskSlot];
    const maskLength = lastOf(mask?.dims ?? []);
    const usable = maskLength === 1 ? keys : Math.min(keys, maskLength);
    const fault = (length: bigint, limit: number) =>
      `a sequence is ${length} long, but the keys and their mask cover ${limit}`;
    if (!inputs[lengthSlot] && usable < keys) throw new Failure('invalid-input', fault(BigInt(keys), usable));

    const lanes = lanesIf([querySlot, valueSlot].every((slot) => isAlwaysFours(step.given(slot), -1)));
    const band = valueSize <= 32 ? 8 : 16;
    const vectors = valueSize <= 64 ? 1 : 2;
    const hasExtras = Boolean(inputs[lengthSlot] ?? inputs[sinkSlot]);
    const rows = (queries * heads) / keyHeads;
    const [rowBlocks, featureBlocks] = [divideUp(rows, (4 * threads) / band), divideUp(valueSize, 4 * band * vectors)];
    const has = (slot: number) => Number(inputs[slot] !== undefined);
    const groups = batches * keyHeads * rowBlocks * featureBlocks;
    // A cache is in parts from the start, so that no later token needs a new shader or more scratch.
    const mayBeLong =
      keys > 128 || (keys > 1 && step.given(keySlot).declared?.[parameters.layouts[1][2] as number] === -1);
    const mostParts = queries === 1 && mayBeLong ? Math.min(Math.floor(enoughGroups / groups), 32) : 1;
    const isInParts = mostParts > 1;
    const result = step.output(0, isInParts ? 1 : lanes);
    const sizes = {
      count: result.count,
      value_size: valueSize,
      parts: isInParts ? Math.min(divideUp(keys, 4 * band), mostParts) : 1,
      part_size: result.count + 2 * batches * heads * queries,
      // Without keys the product is an empty sum.
      zero_masked_rows: Number(parameters.zeroMaskedRows !== 0 || keys === 0),
      zero_nan_rows: parameters.zeroNanRows,
    };
    const parts = isInParts ? step.scratch(mostParts * sizes.part_size, 'f32') : undefined;
    step.add({
      source: attentionSource({ lanes, band, vectors, hasCap: parameters.cap > 0, hasExtras, isInParts }),
      threads,
      groups: groups * sizes.parts,
      work: 2 * batches * heads * queries * keys * (keySize * featureBlocks + valueSize),
      reads: {
        q: step.input(querySlot, lanes),
        k: step.input(keySlot, lanes),
        v: step.input(valueSlot, lanes),
        mask: step.input(maskSlot),
        ...(hasExtras && { lengths: step.input(lengthSlot, 1, 'vec2u'), sinks: step.input(sinkSlot) }),
      },
      writes: { y: parts ?? result },
      fault: hasExtras ? fault : undefined,
      uniforms: {
        ...sizes,
        rows,
        queries,
        keys,
        usable,
        key_size: keySize,
        key_heads: keyHeads,
        heads_per_key: heads / keyHeads,
        row_blocks: rowBlocks,
        feature_blocks: featureBlocks,
        has_mask: has(maskSlot),
        has_lengths: has(lengthSlot),
        has_sinks: has(sinkSlot),
        mask_step: Number(maskLength !== 1),
        mask_replaces: parameters.maskReplaces,
        causal: parameters.causal,
        window: Math.min(parameters.window, keys),
        scale: { f32: parameters.scale },
        cap: { f32: parameters.cap },
        q_strides: axesAt(querySlot).strides,
        k_strides: axesAt(keySlot).strides,
        v_strides: axesAt(valueSlot).strides,
        y_strides: y.strides,
        mask_strides: mask ? axesOf(mask).strides : { vec3i: [0, 0, 0] },
      },
    });
    if (parts)
      step.add(
        forEach(result.count, 1, { source: mergeSource, reads: { parts }, writes: { y: result }, uniforms: sizes }),
      );
  },
};

export const attentionOperators: Operators = { Attention: attention };
