// Small decoders in each form that exporters write. All compute one function, so `toyLogits` is the reference for all:
// a position's logits come from the sum of the rows of all tokens up to it. Works in Node.js and in browsers.
import { tensor } from 'tenrec';
import { buildModel, node, typeNumber } from './model-builder.js';
import { formula, ints, noise } from './tensors.js';

export const [vocabularySize, positionLimit] = [40, 700];
const width = 8;
const weights = {
  embeddings: noise([vocabularySize, width], 1),
  places: noise([positionLimit, width], 2),
  head: noise([width, vocabularySize], 3),
};
const constants = {
  ...weights,
  zero: ints([0], []),
  one: ints([1], []),
  two: ints([2], []),
  axis1: ints([1]),
  axis2: ints([2]),
  end: ints([2 ** 31]),
};

/** What an encoder adds to every position, for these tokens. */
const encoded = (source) =>
  Array.from({ length: width }, (_, at) =>
    source.reduce((sum, id) => sum + weights.embeddings.data[id * width + at], 0),
  );

export function toyLogits(tokens, source = []) {
  const sums = encoded(source).map((start, at) =>
    tokens.reduce(
      (sum, id, place) => sum + weights.embeddings.data[id * width + at] * weights.places.data[place * width + at],
      start,
    ),
  );
  const logit = (id) =>
    sums.reduce((total, sum, at) => total + Math.sin(sum) * weights.head.data[at * vocabularySize + id], 0);
  return Array.from({ length: vocabularySize }, (_, id) => logit(id));
}

export function toyGreedy(prompt, count, source) {
  const tokens = [...prompt];
  while (tokens.length < prompt.length + count) {
    const logits = toyLogits(tokens, source);
    tokens.push(logits.indexOf(Math.max(...logits)));
  }
  return tokens.slice(prompt.length);
}

/** The nodes of a formula, with a prefix on the values that it makes. `results` renames some of those. */
function part(source, prefix, results) {
  const { nodes } = formula(source, constants);
  const made = new Set(nodes.flatMap(({ outputs }) => outputs));
  const rename = (name) => results[name] ?? (made.has(name) ? prefix + name : name);
  return nodes.map((each) => ({ ...each, inputs: each.inputs.map(rename), outputs: each.outputs.map(rename) }));
}

const cacheType = (length, type = 'float32') => [type, ['batch_size', 1, length, width]];
const ids = ['int64', ['batch_size', 'sequence_length']];
const logitsType = (type = 'float32') => [type, ['batch_size', 'sequence_length', vocabularySize]];
const [past, present] = ['past_key_values.0.key', 'present.0.key'];
const [crossPast, crossPresent] = ['past_key_values.0.encoder.key', 'present.0.encoder.key'];

const rowsAt = (positions) =>
  `rows = Unsqueeze(Mul(Gather(embeddings, input_ids), Gather(places, ${positions})), axis1)`;
const countedFrom = (start) => `Range(${start}, Add(${start}, Gather(Shape(input_ids), one)), one)`;
const lastSums = 'Slice(CumSum(all, two), Neg(Gather(Shape(input_ids), axis1)), end, axis2)';
// What a trace on one token may come to: it is right for one, but several disturb each other.
const lastSumsUnmasked = 'Add(Sub(ReduceMean(rows, axis2), rows), ReduceSum(all, axis2))';
const head = (sums, cross) =>
  `y = MatMul(Sin(Squeeze(${cross ? `Add(${sums}, ReduceSum(${cross}, axis2))` : sums}, axis1)), head)`;

function firstPass(hasEncoder) {
  const cross = hasEncoder
    ? 'cross = Unsqueeze(Mul(encoder_hidden_states, Unsqueeze(Cast(encoder_attention_mask, to=1), axis2)), axis1);'
    : '';
  return `${cross} ${rowsAt(countedFrom('zero'))}; all = Identity(rows); ${head(lastSums, hasEncoder && 'cross')}`;
}

function laterPass({
  hasEncoder,
  isCausal = true,
  positions = countedFrom(`Gather(Shape(${past}), two)`),
  cache = past,
}) {
  return `${rowsAt(positions)}; all = Concat(${cache}, rows, axis=2); ${head(isCausal ? lastSums : lastSumsUnmasked, hasEncoder && crossPast)}`;
}

const build = (inputs, nodes, outputs) => buildModel({ inputs, nodes, outputs, initializers: constants });
const named = { y: 'logits', all: present, cross: crossPresent };
const encoderInputs = {
  encoder_hidden_states: ['float32', ['batch_size', 'encoder_sequence_length', width]],
  encoder_attention_mask: ['int64', ['batch_size', 'encoder_sequence_length']],
};
const usualOutputs = { logits: logitsType(), [present]: cacheType('total_sequence_length') };
const crossOutput = { [crossPresent]: cacheType('encoder_sequence_length') };

/** `positions` names the input that has them, if there is one. `extra` are further inputs, which it doesn't read. */
export function toyDecoder({ positions, type = 'float32', extra = {} } = {}) {
  const cast = (from, to, target) => node('Cast', from, to, { to: typeNumber(target) });
  const inputs = {
    input_ids: ids,
    attention_mask: ['int64', ['batch_size', 'total_sequence_length']],
    ...(positions && { [positions]: positions === 'cache_position' ? ['int64', ['sequence_length']] : ids }),
    [past]: cacheType('past_sequence_length', type),
    ...extra,
  };
  const outputs = { logits: logitsType(type), [present]: cacheType('total_sequence_length', type) };
  const start = 'Sub(ReduceSum(attention_mask, keepdims=0), Gather(Shape(input_ids), one))';
  const source = laterPass({
    positions: positions ?? countedFrom(start),
    cache: type === 'float32' ? past : 'widened',
  });
  if (type === 'float32') return build(inputs, part(source, '', named), outputs);
  const nodes = [
    cast(past, 'widened', 'float32'),
    ...part(source, '', {}),
    cast('y', 'logits', type),
    cast('all', present, type),
  ];
  return build(inputs, nodes, outputs);
}

/** Its state is the sum so far, which can't be rewound. */
export function toyRecurrentDecoder() {
  const source = `${rowsAt('position_ids')}; all = Concat(past.0.conv, rows, axis=2); sum = ReduceSum(all, axis2); ${head(lastSums)}`;
  const inputs = { input_ids: ids, position_ids: ids, 'past.0.conv': cacheType(1) };
  return build(inputs, part(source, '', { y: 'logits', sum: 'present.0.conv' }), {
    logits: logitsType(),
    'present.0.conv': cacheType(1),
  });
}

/** It takes no cache, as Optimum's decoder_model.onnx doesn't. */
export function toyFirstDecoder({ hasEncoder } = {}) {
  const inputs = { input_ids: ids, ...(hasEncoder && encoderInputs) };
  return build(inputs, part(firstPass(hasEncoder), '', named), { ...usualOutputs, ...(hasEncoder && crossOutput) });
}

/** Optimum's decoder_with_past_model.onnx. */
export function toyDecoderWithPast({ hasEncoder, isCausal } = {}) {
  const inputs = {
    input_ids: ids,
    [past]: cacheType('past_sequence_length'),
    ...(hasEncoder && { [crossPast]: cacheType('encoder_sequence_length') }),
  };
  return build(inputs, part(laterPass({ hasEncoder, isCausal }), '', named), usualOutputs);
}

/** The two in one file. The second branch gives a placeholder for the cross-attention cache. */
export function toyMergedDecoder({ hasEncoder, isCausal } = {}) {
  const results = ['y', 'all', ...(hasEncoder ? ['cross'] : [])];
  const placeholder = node('Constant', [], 'then.cross', { value: tensor(new Float32Array(0), [0, 1, 1, width]) });
  const branch = (prefix, source, more = []) => ({
    nodes: [...part(source, prefix, {}), ...more],
    outputs: results.map((name) => prefix + name),
  });
  const choice = node(
    'If',
    'use_cache_branch',
    results.map((name) => named[name]),
    {
      then_branch: branch('then.', laterPass({ hasEncoder, isCausal }), hasEncoder ? [placeholder] : []),
      else_branch: branch('else.', firstPass(hasEncoder)),
    },
  );
  const inputs = {
    input_ids: ids,
    [past]: cacheType('past_sequence_length'),
    ...(hasEncoder && { ...encoderInputs, [crossPast]: cacheType('encoder_sequence_length') }),
    use_cache_branch: ['bool', [1]],
  };
  return build(inputs, [choice], { ...usualOutputs, ...(hasEncoder && crossOutput) });
}

export function toyEncoder() {
  const source = 'y = Mul(Gather(embeddings, input_ids), Unsqueeze(Cast(attention_mask, to=1), axis2))';
  return build({ input_ids: ids, attention_mask: ids }, part(source, '', { y: 'last_hidden_state' }), [
    'last_hidden_state',
  ]);
}

export async function collect(tokens) {
  const all = [];
  for await (const token of tokens) all.push(token);
  return all;
}
