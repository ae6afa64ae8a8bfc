// Models that grow in one respect. Each gives a description for `buildModel`, and feeds.
import { tensor } from 'tenrec';
import { node, typeNumber } from '../../tests/support/model-builder.js';
import { formula, ints, noise } from '../../tests/support/tensors.js';

const x = noise([4]);
const inputs = { x: ['float32', [4]] };
const numbered = (size, make) => Array.from({ length: size }, (_, index) => make(index));
const named = (names, make) => Object.fromEntries(names.map((name, index) => [name, make(index)]));

const chain = (size, link) => ({
  inputs,
  nodes: numbered(size, (index) => link(index === 0 ? 'x' : `v${index}`, `v${index + 1}`, index)).flat(),
  outputs: [`v${size}`],
});

/** `carried` goes round as `before` and `after`, and `gathered` are the scan outputs. */
function loop(carried, type, body, gathered = []) {
  const bodyInputs = { index: ['int64', []], again: ['bool', []], before: type };
  const outputs = ['again', 'after', ...gathered];
  return node('Loop', ['count', '', carried], ['last', ...gathered.map((name) => `all ${name}`)], {
    body: { inputs: bodyInputs, ...formula(body), outputs },
  });
}

const counted = (size, nodes, outputs) => ({
  model: { inputs: { ...inputs, count: ['int64', []] }, nodes, outputs },
  feeds: { x, count: ints([size], []) },
});

const sequence = { sequence: ['float32', [4]] };

/** By name: the smaller of the two sizes, and what makes the model. */
export const models = {
  'nodes in a chain': [
    10_000,
    (size) => ({ model: chain(size, (from, to, index) => node(index % 2 ? 'Sin' : 'Cos', from, to)), feeds: { x } }),
  ],
  'nodes that read one value': [
    5000,
    (size) => {
      const names = numbered(size, (index) => `v${index}`);
      const readers = names.map((name, index) => node('Elu', 'x', name, { alpha: index + 0.5 }));
      const nodes = [...readers, node('Concat', names, 'y', { axis: 0 })];
      return { model: { inputs, nodes, outputs: ['y'] }, feeds: { x } };
    },
  ],
  'If nodes': [
    1000,
    (size) => {
      const branch = (op, from) => ({ nodes: [node(op, from, 'result')], outputs: ['result'] });
      const link = (from, to) =>
        node('If', 'flag', to, { then_branch: branch('Sin', from), else_branch: branch('Cos', from) });
      const model = { ...chain(size, link), inputs: { ...inputs, flag: ['bool', []] } };
      return { model, feeds: { x, flag: tensor(Uint8Array.of(1), [], 'bool') } };
    },
  ],
  initializers: [
    3000,
    (size) => {
      const names = numbered(size, (index) => `w${index}`);
      const initializers = named(names, (index) => noise([4, 4], index));
      return {
        model: { ...chain(size, (from, to, index) => node('MatMul', [from, names[index]], to)), initializers },
        feeds: { x },
      };
    },
  ],
  'inputs and outputs': [
    3000,
    (size) => {
      const names = numbered(size, (index) => `x${index}`);
      const nodes = names.map((name) => node('Sin', name, `sine of ${name}`));
      const outputs = names.map((name) => `sine of ${name}`);
      return {
        model: { inputs: named(names, () => ['float32', ['n']]), nodes, outputs },
        feeds: named(names, () => x),
      };
    },
  ],
  'steps of an LSTM': [
    10_000,
    (size) => {
      const weights = { w: noise([1, 128, 32]), r: noise([1, 128, 32], 2) };
      const model = {
        inputs: { x: ['float32', ['steps', 1, 32]] },
        ...formula('Softmax(LSTM(x, w, r, hidden_size=32))', weights),
        outputs: ['y'],
      };
      return { model, feeds: { x: noise([size, 1, 32]) } };
    },
  ],
  'items of a sequence': [
    5000,
    (size) => {
      const body = { inputs: { item: inputs.x }, nodes: [node('Sin', 'item', 'sine')], outputs: ['sine'] };
      const nodes = [
        node('SequenceMap', 'items', 'sines', { body }),
        ...formula('SplitToSequence(ConcatFromSequence(sines, axis=0, new_axis=1))').nodes,
      ];
      return {
        model: { inputs: { items: sequence }, nodes, outputs: { y: sequence } },
        feeds: { items: numbered(size, () => x) },
      };
    },
  ],
  'iterations with a scan output': [
    50_000,
    (size) => counted(size, [loop('x', inputs.x, 'after = Sin(before); row = Cos(before)', ['row'])], ['all row']),
  ],
  'iterations that append to a sequence': [
    20_000,
    (size) =>
      counted(
        size,
        [
          node('SequenceEmpty', [], 'empty', { dtype: typeNumber('float32') }),
          loop('empty', sequence, 'after = SequenceInsert(before, Sin(x))'),
          node('ConcatFromSequence', 'last', 'y', { axis: 0 }),
        ],
        ['y'],
      ),
  ],
};
