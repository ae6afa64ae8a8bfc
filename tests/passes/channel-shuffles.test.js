import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formula, ints, noise, optimizedSteps } from '../support/graphs.js';
import { node } from '../support/model-builder.js';

const channels = 24;
const constants = {
  w: noise([channels, channels, 1, 1]),
  half: noise([channels / 2, channels / 2, 1, 1]),
  whole: ints([-1, channels, 7, 9]),
  pairs: ints([-1, 2, 63]),
  halves: ints([2, -1, channels / 2, 7, 9]),
  first: ints([0], []),
  last: ints([-1], []),
  one: ints([1]),
  middle: ints([channels / 2]),
  zero: ints([0]),
  end: ints([channels]),
};
const feeds = { x: noise([2, channels, 7, 9]) };
const shuffle = 'Reshape(Transpose(Reshape(Conv(x, w), groups), perm=[0, 2, 1, 3, 4]), whole)';
const unit = 'Conv(Concat(kept, Conv(changed, half), axis=1), w)';
const inUnit = ['Concat', 'Conv', 'Conv', 'Conv', 'Gather', 'Gather'];

/** Without the two transposes at the model's ends. */
async function innerSteps(graph, batch) {
  const steps = await optimizedSteps({ ...graph, inputs: { x: ['float32', [batch, channels, 7, 9]] } }, feeds);
  return steps.slice(1, -1).sort();
}

const inGroups = (source, count) =>
  formula(source, { ...constants, groups: ints([-1, count, channels / count, 7, 9]) });

for (const batch of [2, 'batch']) {
  test(`a shuffle of channels is one gather, with a batch of ${batch}`, async () => {
    for (const count of [2, 3, 4, 8])
      assert.deepEqual(await innerSteps(inGroups(`Conv(${shuffle}, w)`, count), batch), ['Conv', 'Conv', 'Gather']);
  });

  test(`the halves of a shuffle are a gather each, with a batch of ${batch}`, async () => {
    const sliced = `s = ${shuffle}; kept = Slice(s, zero, middle, one); changed = Slice(s, middle, end, one); ${unit}`;
    assert.deepEqual(await innerSteps(inGroups(sliced, 2), batch), inUnit);
    const split = inGroups(`s = ${shuffle}; ${unit}`, 2);
    split.nodes.push(node('Split', ['s'], ['kept', 'changed'], { axis: 1, num_outputs: 2 }));
    assert.deepEqual(await innerSteps(split, batch), inUnit);
    const parts = 'p = Reshape(Transpose(Reshape(Conv(x, w), pairs), perm=[1, 0, 2]), halves)';
    const gathered = formula(`${parts}; kept = Gather(p, first); changed = Gather(p, last); ${unit}`, constants);
    assert.deepEqual(await innerSteps(gathered, batch), inUnit);
  });
}

test('a transpose that mixes channels with the batch is no shuffle', async () => {
  const source = 'Reshape(Transpose(Reshape(x, pairs), perm=[1, 0, 2]), whole)';
  assert.deepEqual(await optimizedSteps(formula(source, constants), feeds), ['Transpose']);
});
