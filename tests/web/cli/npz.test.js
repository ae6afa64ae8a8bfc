import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipSync } from 'fflate';
import { tensor } from 'tenrec';
import { assertRefused, enterFolder, fedFrom, jsonOf, npyFile } from '../../support/command-line.js';
import { identityModel } from '../../support/fixtures.js';

const matrix = ['float32', [2, 3]];
const rows = npyFile(tensor([1, 2, 3, 4, 5, 6], [2, 3], 'float64'));

test('an archive is read stored or compressed, and in Fortran order', async (t) => {
  const columns = Buffer.from(rows.toString('latin1').replace('False', 'True '), 'latin1');
  for (const level of [0, 9]) {
    const file = zipSync({ 'any.npy': columns, '__MACOSX/._any.npy': Buffer.of(0) }, { level });
    assert.deepEqual((await fedFrom(t, matrix, file)).data, [1, 3, 5, 2, 4, 6]);
  }
});

test("an archive's faults are named", async (t) => {
  const huge = Buffer.from(zipSync({ 'x.npy': rows }, { level: 0 }));
  huge.writeUInt32LE(3e9, huge.indexOf('PK\x01\x02') + 24);
  enterFolder(t, {
    'm.onnx': identityModel(matrix),
    'more.npz': zipSync({ 'labels.npy': rows, 'x.npy': rows }),
    'cut.npz': zipSync({ 'x.npy': rows.subarray(0, -1) }),
    'empty.npz': zipSync({}),
    'huge.npz': huge,
  });
  await assertRefused('run m.onnx more.npz', 6, /no input "labels"/);
  assert.equal((await jsonOf('run m.onnx x=more.npz')).outputs[0].data[5], 6);
  await assertRefused('run m.onnx cut.npz', 6, /cut\.npz: x\.npy: its header promises/);
  await assertRefused('run m.onnx empty.npz', 6, /no \.npy file/);
  await assertRefused('run m.onnx huge.npz', 7, /unzips to 3\.00 GB/);
});
