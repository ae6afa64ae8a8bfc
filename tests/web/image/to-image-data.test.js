import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tensor } from 'tenrec';
import { fromImage, toImageData } from 'tenrec/image';
import { tenrecError } from '../../support/fixtures.js';

test('it undoes fromImage with the same options', () => {
  const data = Uint8ClampedArray.from({ length: 24 }, (_, index) => (index % 4 === 3 ? 255 : index * 11));
  const picture = { data, width: 3, height: 2 };
  const normalised = { channels: 'BGR', mean: [0.4, 0.5, 0.6], deviation: [0.2, 0.3, 0.25] };
  for (const options of [{}, normalised, { layout: 'NHWC', channels: 'BGRA' }, { type: 'uint8' }, { range: 255 }]) {
    assert.deepEqual(toImageData(fromImage(picture, options), options), picture);
  }
});

test('a mask becomes an opaque grey picture, clamped to bytes', () => {
  for (const dims of [
    [1, 3],
    [1, 1, 3],
    [1, 1, 1, 3],
  ]) {
    const { data, width } = toImageData(tensor([-1, 0.2, 7], dims));
    assert.deepEqual([width, ...data], [3, 0, 0, 0, 255, 51, 51, 51, 255, 255, 255, 255, 255]);
  }
});

test('a tensor that is not one picture is refused', () => {
  for (const [dims, options] of [[[12]], [[2, 3, 1, 2]], [[1, 2, 2, 3]], [[1, 3, 2, 2], { channels: 'RGBA' }]]) {
    assert.throws(
      () => toImageData(tensor(new Float32Array(12), dims), options),
      tenrecError('invalid-input', /not one NCHW picture/),
    );
  }
});

test('null stands for no options, as it does for load', () => {
  const data = Uint8ClampedArray.of(1, 2, 3, 255);
  assert.deepEqual(toImageData(fromImage({ data, width: 1, height: 1 }, null), null).data, data);
});
