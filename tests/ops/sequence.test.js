import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { counting, formula, ints, loadGraph, plain, runGraph, scalar } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const run = (source, feeds, outputs = ['y']) => runGraph({ ...formula(source), outputs }, feeds);
const contents = (sequence) => sequence.map((item) => plain(item).data);

describe('sequences', () => {
  test('a position counts from either end, and one out of range names the node', async () => {
    const at = async (op, position) => {
      const source = `${op}(SequenceConstruct(0, 1, 2), ${op === 'SequenceInsert' ? '9,' : ''} p)`;
      return contents([(await run(source, { p: ints([position], []) })).y].flat()).flat();
    };
    assert.deepEqual(await at('SequenceAt', -3), [0]);
    assert.deepEqual(await at('SequenceErase', -2), [0, 2]);
    assert.deepEqual(await at('SequenceInsert', -1), [0, 1, 9, 2]);
    assert.deepEqual(await at('SequenceInsert', 3), [0, 1, 2, 9]);
    for (const [op, position] of [
      ['SequenceAt', 3],
      ['SequenceErase', -4],
      ['SequenceInsert', 2n ** 32n],
    ]) {
      await assert.rejects(at(op, position), { code: 'invalid-input', node: `${op}_1` });
    }
    await assert.rejects(run('SequenceErase(SequenceEmpty())', {}), /out of range/);
  });

  test('two extensions of one sequence leave it and each other alone', async () => {
    const source = 's = SequenceConstruct(x); a = SequenceInsert(s, 2); b = SequenceInsert(s, 3)';
    const { s, a, b } = await run(source, { x: scalar(1) }, ['s', 'a', 'b']);
    assert.deepEqual(
      [s, a, b].map((sequence) => contents(sequence).flat()),
      [[1], [1, 2], [1, 3]],
    );
  });

  test('items of different sizes are not taken to be alike', async () => {
    const source = 's = SplitToSequence(x, sizes); Sub(Shape(SequenceAt(s, p)), Shape(SequenceAt(s, q)))';
    const feeds = { x: counting([5]), sizes: ints([4, 1]), p: ints([0], []), q: ints([1], []) };
    assert.deepEqual(plain((await run(source, feeds)).y).data, [3]);
  });

  test('splitting takes a size, a list of sizes, or neither', async () => {
    const x = counting([2, 3]);
    const split = async (sizes) => contents((await run('SplitToSequence(x, sizes, axis=-1)', { x, sizes })).y);
    assert.deepEqual(await split(ints([2], [])), [
      [0, 1, 3, 4],
      [2, 5],
    ]);
    assert.deepEqual(await split(ints([0, 3])), [[], [0, 1, 2, 3, 4, 5]]);
    for (const sizes of [ints([0], []), ints([4, -1]), ints([1, 1])]) {
      await assert.rejects(split(sizes), { code: 'invalid-input' });
    }
    const { y } = await run('ConcatFromSequence(SplitToSequence(x, keepdims=0), axis=-1, new_axis=1)', { x });
    assert.deepEqual(plain(y), { dims: [3, 2], data: [0, 3, 1, 4, 2, 5] });
  });

  test('joining needs items whose other dimensions agree', async () => {
    const join = (b) => run('ConcatFromSequence(SequenceConstruct(a, b), axis=1)', { a: counting([2, 1]), b });
    assert.deepEqual(plain((await join(counting([2, 2]))).y).data, [0, 0, 1, 1, 2, 3]);
    await assert.rejects(join(counting([3, 2])), /can't be joined/);
    await assert.rejects(run('ConcatFromSequence(SequenceEmpty(), axis=0)', {}), /is empty/);
  });

  test('SequenceMap takes items of any shape, captures, and empty sequences', async () => {
    const body = { inputs: ['p', 'q'], outputs: ['y'], ...formula('Add(Mul(p, gain), q)') };
    const inputs = { a: { sequence: ['float32'] }, b: { sequence: ['float32'] }, gain: ['float32', []] };
    const model = await loadGraph({ inputs, nodes: [node('SequenceMap', ['a', 'b'], 'z', { body })], outputs: ['z'] });
    const map = (a, b) => contents(model.runSync({ a, b, gain: scalar(2) }).z);
    assert.deepEqual(map([counting([2]), scalar(4)], [scalar(1), counting([1, 2])]), [
      [1, 3],
      [8, 9],
    ]);
    assert.deepEqual(map([], []), []);
    assert.throws(() => map([scalar(1)], []), /lengths of 1 and 0/);
    model.dispose();
  });
});

test('taking the element of an empty optional is an error', async () => {
  const graph = { ...formula('Neg(OptionalGetElement(Identity(x)))'), inputs: { x: { optional: ['float32', []] } } };
  const model = await loadGraph(graph);
  assert.throws(() => model.runSync({ x: null }), { code: 'invalid-input', message: /the optional is empty/ });
  assert.equal(model.runSync({ x: scalar(2) }).y.data[0], -2);
  model.dispose();
});
