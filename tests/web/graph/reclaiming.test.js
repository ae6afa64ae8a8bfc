import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dropGraphs, graphLoops, turnBytes, turns } from '../../support/dropping.js';

for (const name of Object.keys(graphLoops)) {
  test(`dropped graphs are freed during a loop, and the rest when idle: ${name}`, async (t) => {
    const { most, idle } = await dropGraphs(name);
    t.diagnostic(`At most ${(most / turnBytes).toFixed(1)} of ${turns} turns were held.`);
    assert.ok(most >= turnBytes && most < (turns / 2) * turnBytes);
    assert.equal(idle, 0);
  });
}
