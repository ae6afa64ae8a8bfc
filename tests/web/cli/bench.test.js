import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertRefused, enterFolder, jsonOf } from '../../support/command-line.js';
import { offsetModel } from '../../support/fixtures.js';

const digits = readFileSync(new URL('../../../models/digits.onnx', import.meta.url));

test('the runs are counted and their times ordered', async (t) => {
  enterFolder(t, { 'm.onnx': offsetModel });
  const { runs, milliseconds, engine, inputs } = await jsonOf('bench m.onnx --runs 7 --threads 3 --dim batch=4');
  const { min, median, p90, max } = milliseconds;
  assert.ok(min > 0 && min <= median && median <= p90 && p90 <= max);
  assert.deepEqual([runs, engine.threads, inputs[0].dims], [7, 3, [4, 2]]);
  assert.equal((await jsonOf('bench m.onnx --time 0')).runs, 3);
});

test("the trace has the profile's steps end to end", async (t) => {
  enterFolder(t, { 'm.onnx': digits });
  const { profile } = await jsonOf('bench m.onnx --time 0 --profile --trace trace.json');
  assert.equal(profile.operators.find(({ op }) => op === 'Conv').steps, 3);
  const [whole, ...steps] = JSON.parse(readFileSync('trace.json')).traceEvents.filter(({ ph }) => ph === 'X');
  assert.deepEqual(
    steps.map(({ args }) => args.node),
    profile.steps.map(({ node }) => node),
  );
  assert.deepEqual([0, ...steps.map(({ ts, dur }) => ts + dur)], [...steps.map(({ ts }) => ts), whole.dur]);
  await assertRefused('bench m.onnx --trace m.onnx', 2, /one of the files that were read/);
});
