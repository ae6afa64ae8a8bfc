import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { optimizedSteps, runGraph } from '../support/graphs.js';
import { node } from '../support/model-builder.js';
import { count, plain } from '../support/tensors.js';
import { applyOperator, checkOperator, f32, f64, i8, i64 } from '../support/typed-values.js';

/** Sums over every combination of the letters. An axis of size 1 broadcasts. */
function einsum(equation, operands) {
  const [terms, output] = equation.split('->').map((side) => side.split(',').map((term) => [...term]));
  const sizes = {};
  for (const [index, term] of terms.entries()) {
    for (const [axis, letter] of term.entries())
      if ((sizes[letter] ?? 1) === 1) sizes[letter] = operands[index].dims[axis];
  }
  const dims = output[0].map((letter) => sizes[letter]);
  const data = new Array(count(dims)).fill(0);
  const visit = ([letter, ...rest], at) => {
    if (letter) {
      for (let place = 0; place < sizes[letter]; place++) visit(rest, { ...at, [letter]: place });
      return;
    }
    const offset = (term, shape) => term.reduce((sum, name, axis) => sum * shape[axis] + (at[name] % shape[axis]), 0);
    data[offset(output[0], dims)] += count(operands.map((x, index) => x.data[offset(terms[index], x.dims)]));
  };
  visit(Object.keys(sizes), {});
  return { dims, data };
}

const positives = (dims, seed) =>
  f32(
    Array.from({ length: count(dims) }, (_, index) => ((index * 5 + seed) % 7) + 1),
    dims,
  );

// The equation, the same spelled out in letters if it isn't already, and the operands' shapes.
const equations = [
  ['ij,jk->ik', '', [2, 3], [3, 4]],
  ['bhid,bhjd->bhij', '', [2, 3, 4, 5], [2, 3, 2, 5]],
  ['abcd,dbef->fcae', '', [2, 3, 4, 5], [5, 3, 2, 3]],
  ['ij,jk,kl,l->i', '', [2, 3], [3, 4], [4, 2], [2]],
  ['ij,ij,ij->j', '', [2, 3], [2, 3], [2, 3]],
  ['iji,jkkk->ik', '', [2, 3, 2], [3, 4, 4, 4]],
  ['ia,jb->ji', '', [2, 3], [4, 5]],
  [',i->i', '', [], [3]],
  ['ij,jk->ki', '', [2, 0], [0, 3]],
  ['ij,jk->ik', '', [0, 2], [2, 3]],
  ['ii', 'ii->', [3, 3]],
  ['b A, a', 'bA,a->Aab', [2, 3], [4]],
  ['...ij,...jk', 'xyij,yjk->xyik', [2, 1, 2, 3], [4, 3, 2]],
  ['i...,i...->i', 'ixy,ixy->i', [2, 1, 3], [2, 4, 1]],
  ['i...j -> j...', 'ixyj->jxy', [2, 3, 4, 5]],
];

test('Einsum agrees with its definition, for fixed, symbolic and undeclared shapes', async () => {
  for (const [equation, spelled, ...shapes] of equations) {
    const operands = shapes.map(positives);
    const feeds = Object.fromEntries(operands.map((operand, index) => [`x${index}`, operand]));
    const nodes = [node('Einsum', Object.keys(feeds), 'y', { equation })];
    const declarations = [(dims) => dims, (dims) => dims.map(() => null)];
    if (!equation.includes('.')) declarations.push(() => undefined);
    for (const declare of declarations) {
      const inputs = Object.fromEntries(shapes.map((dims, index) => [`x${index}`, ['float32', declare(dims)]]));
      const { y } = await runGraph({ nodes, inputs }, feeds);
      assert.deepEqual(plain(y), einsum(spelled || equation, operands), equation);
    }
  }
});

test('an Einsum that is a matrix product runs as nothing else', async () => {
  const nodes = [node('Einsum', ['a', 'b'], 'y', { equation: 'bid,bjd->bij' })];
  const feeds = { a: positives([2, 3, 4], 0), b: positives([2, 5, 4], 1) };
  assert.deepEqual(await optimizedSteps({ nodes }, feeds), ['MatMul']);
});

test('Einsum is exact in int64, and wraps in int8', async () => {
  await checkOperator('Einsum', [i64([2n ** 60n, 1n]), i64([2n, 1n])], { equation: 'i,i' }, i64([2n ** 61n + 1n], []));
  await checkOperator('Einsum', [i8([100, 100]), i8([1, 1])], { equation: 'i,i' }, i8([-56], []));
});

test('Einsum refuses an equation that does not fit its operands', async () => {
  const operands = [positives([2, 3], 0), positives([3, 2], 0)];
  for (const equation of [
    'ij',
    'ij,j',
    'ij,jk->ii',
    'ij,jk->x',
    'i.,jk',
    'ij,ij->',
    'ii,jk',
    '......,jk',
    '...ijk,jk',
  ]) {
    await assert.rejects(
      applyOperator('Einsum', operands, { equation }),
      tenrecError('invalid-model', /Einsum/),
      equation,
    );
  }
});

test('Det pivots, and overflows only if its result does', async () => {
  await checkOperator('Det', [f32([0, 2, 3, 0, 1, 2, 2, 4, 0, 0, 0, 1], [3, 2, 2])], {}, f32([-6, 0, 0]));
  await checkOperator('Det', [f64([1e200, 0, 0, 0, 1e200, 0, 0, 0, 1e-300], [3, 3])], {}, f64([1e100], []));
  await checkOperator('Det', [f32([], [0, 0])], {}, f32([1], []));
  await checkOperator('Det', [f32([1, Number.NaN, 0, 1], [2, 2])], {}, f32([Number.NaN], []));
  await assert.rejects(applyOperator('Det', [f32([1, 2], [1, 2])]), tenrecError('invalid-model', /square/));
});
