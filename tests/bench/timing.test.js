import assert from 'node:assert/strict';
import { test } from 'node:test';
import { timeInTurns } from '../../bench/timing.js';

/** Replaces the clock with one that only runs advance, and that shows whole ticks. Returns how to advance it. */
function fakeClock(t, tick) {
  let time = 0;
  t.mock.method(performance, 'now', () => Math.floor(time / tick) * tick);
  return (milliseconds) => {
    time += milliseconds;
  };
}

const schedule = { threads: 1, seconds: 0.2 };

test('contenders take turns, for three rounds even when the time is up', async (t) => {
  const spend = fakeClock(t, 1);
  let order = '';
  const contender = (name, milliseconds) => async () => {
    order += name;
    spend(milliseconds);
  };
  assert.deepEqual(await timeInTurns({ a: contender('a', 400), b: contender('b', 900) }, schedule), { a: 400, b: 900 });
  assert.match(order, /^a+b+ababab$/);
});

test('runs far shorter than a tick of the clock are timed in batches', async (t) => {
  const spend = fakeClock(t, 1);
  const { short } = await timeInTurns({ short: async () => spend(0.03) }, schedule);
  assert.ok(Math.abs(short / 0.03 - 1) < 0.05, `measured ${short}`);
});

test('timing starts only when the speed has stopped improving', async (t) => {
  const spend = fakeClock(t, 1);
  const warmingTimes = [200, 150, 110, 80, 60, 45];
  const { warming } = await timeInTurns(
    { warming: async () => spend(warmingTimes.shift() ?? 30) },
    { ...schedule, seconds: 0 },
  );
  assert.equal(warming, 30);
});
