import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { similarityOrder } from '../../scripts/lib/similarity-order.js';

const noise = (seed, outputLength) => createHash('shake128', { outputLength }).update(`${seed}`).digest();

test('pieces that are alike come within the reach of gzip', () => {
  const pieces = Array.from({ length: 150 }, (_, index) =>
    Buffer.concat([noise(index % 50, 900), noise(`own ${index}`, 100)]),
  );
  const size = (buffers) => gzipSync(Buffer.concat(buffers)).length;
  assert.ok(size(similarityOrder(pieces).map((index) => pieces[index])) < 0.45 * size(pieces));
});

test('each piece comes once, also an empty one, a repeated one or one larger than the window', () => {
  const pieces = [noise(1, 40_000), Buffer.of(), noise(2, 3), noise(3, 50), noise(3, 50)];
  assert.deepEqual(similarityOrder(pieces).sort(), [0, 1, 2, 3, 4]);
});
