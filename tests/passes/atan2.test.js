import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { valueMismatch } from '../support/compare.js';
import { formula, loadGraph } from '../support/graphs.js';

const coordinates = [-Infinity, -2, -1e-30, -0, 0, 1e-30, 3, Infinity, Number.NaN];
const size = coordinates.length;
const grid = (value) => coordinates.flatMap((v) => coordinates.map((u) => value(v, u)));

const pi = Math.PI;
const slope = 'a = Atan(Div(v, u))';
const torch = `Where(Less(u, 0), Where(Greater(v, 0), Add(a, ${pi}), Sub(a, ${pi})), a)`;

/** The angles of a column of v and a row of u, and the operators that ran. */
async function anglesOf(source, { Type = Float32Array, options, declaresShapes = true } = {}) {
  const feeds = { v: tensor(Type.from(coordinates), [size, 1]), u: tensor(Type.from(coordinates), [size]) };
  const inputs = declaresShapes ? {} : { v: [feeds.v.type], u: [feeds.u.type] };
  const model = await loadGraph({ ...formula(source), inputs }, feeds, options);
  return { y: model.runSync(feeds).y, steps: (await model.profile(feeds)).map(({ op }) => op) };
}

function assertAngles(y, angle, rtol = 1e-6) {
  const expected = tensor(y.data.constructor.from(grid(angle)), [size, size]);
  assert.equal(valueMismatch(y, expected, { rtol, atol: 1e-30 }), undefined);
}

const spellings = {
  PyTorch: `${slope}; ${torch}`,
  Paddle: `${slope}; Add(a, Where(Cast(Less(u, 0), to=9), Mul(Sign(v), ${pi}), 0))`,
  'a negative half turn': `${slope}; Where(Greater(0, u), Where(GreaterOrEqual(v, 0), Add(${pi}, a), Add(a, -${pi})), a)`,
  'masks that are multiplied': `${slope}; left = Less(u, 0); low = Less(v, 0);
    Sub(Add(a, Mul(Cast(And(left, Not(low)), to=1), ${pi})), Mul(${pi}, Cast(And(left, low), to=1)))`,
};
for (const [name, source] of Object.entries(spellings)) {
  test(`atan2 as spelt with ${name} is right on the axes and at the origin, whatever the options`, async () => {
    for (const settings of [{}, { options: { optimize: false } }, { declaresShapes: false }]) {
      assertAngles((await anglesOf(source, settings)).y, Math.atan2);
    }
  });
}

test('what a file does with the angle stays', async () => {
  const { y } = await anglesOf(`${slope}; angle = ${torch}; Where(IsNaN(angle), 0, angle)`);
  assertAngles(y, (v, u) => Math.atan2(v, u) || 0);
});

test('the parts of a spelling may have other readers', async () => {
  const { y } = await anglesOf(`${slope}; Where(IsNaN(a), ${torch}, ${torch})`);
  assertAngles(y, Math.atan2);
});

test('casts between floats, and a half turn that was rounded to float16, hide nothing', async () => {
  const narrowed = 'a = Cast(Atan(Cast(Div(v, u), to=1)), to=11); zero = Cast(0, to=11); pi = Cast(3.140625, to=11)';
  const source = `${narrowed}; Where(Less(u, zero), Where(Greater(v, zero), Add(a, pi), Sub(a, pi)), a)`;
  assertAngles((await anglesOf(source, { Type: Float64Array })).y, Math.atan2, 1e-14);
});

const others = {
  'another turn': torch.replaceAll(`${pi}`, '3.1'),
  'a threshold': torch.replace('Less(u, 0)', 'Less(u, 0.001)'),
  'swapped signs': torch.replace('Greater(v', 'Less(v'),
  'a comparison of the coordinates': torch.replace('Greater(v, 0)', 'Greater(v, u)'),
  'angles from zero to a full turn': `Where(Less(u, 0), Add(a, ${pi}), a)`,
  'its own answer on the y axis': torch.replace(/a\)$/, 'Where(Equal(u, 0), 0, a))'),
};
for (const [name, source] of Object.entries(others)) {
  test(`a formula with ${name} is left as it is`, async () => {
    const { steps } = await anglesOf(`${slope}; ${source}`, { options: { optimize: false } });
    assert.ok(steps.includes('Atan') && !steps.includes('Atan2'), steps.join());
  });
}
