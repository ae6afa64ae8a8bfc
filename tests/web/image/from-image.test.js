import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { load, tensor } from 'tenrec';
import { fromImage } from 'tenrec/image';
import { root } from '../../../scripts/lib/paths.js';
import { valueMismatch } from '../../support/compare.js';
import { tenrecError } from '../../support/fixtures.js';
import { runGraph } from '../../support/graphs.js';
import { buildModel, node } from '../../support/model-builder.js';

const pair = { width: 2, height: 1, data: Uint8Array.of(255, 0, 51, 255, 102, 153, 204, 0) };
const greys = (width, values) => ({
  width,
  height: values.length / width,
  data: Uint8ClampedArray.from(values.flatMap((value) => [value, value, value, 255])),
});
const greyBytes = { type: 'uint8', channels: 'L' };
const assertClose = (actual, expected) => assert.ifError(valueMismatch(actual, expected));

test('by default a picture becomes float32 planes of red, green and blue, from 0 to 1', () => {
  assertClose(fromImage(pair), tensor([1, 0.4, 0, 0.6, 0.2, 0.8], [1, 3, 1, 2]));
});

test('the layout, the channels and the type can be chosen', () => {
  const bytes = (options) => fromImage(pair, { type: 'uint8', ...options });
  assertClose(bytes({ layout: 'NHWC', channels: 'BGR' }), tensor([51, 0, 255, 204, 153, 102], [1, 1, 2, 3], 'uint8'));
  assert.deepEqual(bytes({ layout: 'NHWC', channels: 'RGBA' }).data, pair.data);
  assertClose(bytes({ channels: 'L' }), tensor([82, 144], [1, 1, 1, 2], 'uint8'));
});

test("the mean and deviation follow the tensor's channels, and apply after the range", () => {
  const made = fromImage(pair, { channels: 'BGR', range: 255, mean: [1, 3, 5], deviation: 2 });
  assertClose(made, tensor([25, 101.5, -1.5, 75, 125, 48.5], [1, 3, 1, 2]));
});

test("resizing agrees with ONNX's linear Resize, up and down, with and without antialiasing", async () => {
  const picture = {
    width: 23,
    height: 17,
    data: Uint8Array.from({ length: 23 * 17 * 4 }, (_, index) => (index * index) % 251),
  };
  const x = fromImage(picture);
  for (const antialias of [true, false]) {
    for (const [height, width] of [
      [5, 7],
      [40, 31],
      [17, 4],
      [30, 9],
      [1, 1],
    ]) {
      const resize = node('Resize', ['x', '', '', 'sizes'], 'y', {
        mode: 'linear',
        antialias: Number(antialias),
        exclude_outside: 1,
      });
      const initializers = { sizes: tensor([1, 3, height, width], undefined, 'int64') };
      const { y } = await runGraph({ opset: 19, initializers, nodes: [resize] }, { x });
      assertClose(fromImage(picture, { width, height, antialias }), y);
    }
  }
});

/** It is also run from its text, in another process. */
function resizeInManyWays(fromImage) {
  const sizes = [
    [23, 17, 7, 5],
    [23, 17, 31, 40],
    [300, 200, 41, 41],
    [9, 300, 1, 1],
    [5000, 2, 4100, 3],
    [600_000, 1, 3, 1],
  ];
  return sizes.flatMap(([width, height, ...to]) => {
    const data = Uint8Array.from({ length: width * height * 4 + 1 }, (_, index) => (index * index) % 251).subarray(1);
    const fits = width > 300 ? ['stretch'] : ['stretch', 'letterbox', 'crop'];
    return fits.map((fit) => [
      ...fromImage({ width, height, data }, { width: to[0], height: to[1], fit, channels: 'RGBA' }).data,
    ]);
  });
}

test('a host that has no WebAssembly gets the same bits', () => {
  const program = `const { fromImage } = require('tenrec/image');
    delete globalThis.WebAssembly;
    console.log(JSON.stringify((${resizeInManyWays})(fromImage)));`;
  const printed = execFileSync(process.execPath, ['--input-type=commonjs', '-e', program], {
    cwd: root,
    maxBuffer: 2 ** 26,
  });
  assert.deepEqual(resizeInManyWays(fromImage), JSON.parse(printed));
});

test('a crop that is scaled is the middle of the whole picture at that scale', () => {
  const picture = greys(
    20,
    Array.from({ length: 120 }, (_, index) => (index * index) % 251),
  );
  const whole = fromImage(picture, { channels: 'L', width: 10, height: 3 }).data;
  const { data } = fromImage(picture, { channels: 'L', width: 4, height: 3, fit: 'crop' });
  assert.deepEqual(
    data,
    whole.filter((_, index) => index % 10 >= 3 && index % 10 < 7),
  );
});

test("plain pixels are scaled as usual, where the browser's resizer is asked for", () => {
  assert.deepEqual(fromImage(pair, { width: 5, resizer: 'browser' }), fromImage(pair, { width: 5 }));
});

const echo = buildModel({
  inputs: { x: ['float32', [1, 3, 'height', 'width']], offset: ['float32', []] },
  nodes: [node('Add', ['x', 'offset'], 'y')],
  outputs: ['y'],
});

test('a deferred tensor knows its shape at once, and reads the picture when its data is first wanted', () => {
  const picture = greys(2, [10, 20]);
  const deferred = fromImage(picture, { ...greyBytes, width: 2, height: 3, fit: 'letterbox', defer: true });
  assert.deepEqual([deferred.dims, deferred.placement], [[1, 1, 3, 2], { x: 0, y: 1, width: 2, height: 1 }]);
  picture.data.fill(30);
  assert.deepEqual([...deferred.data], [0, 0, 30, 30, 0, 0]);
  assert.equal(deferred.data, deferred.data);
});

for (const worker of [false, true]) {
  test(`with worker ${worker}, a run takes a deferred picture as it is when the run is called`, async (t) => {
    const model = await load(echo, { worker });
    t.after(() => model.dispose());
    const offset = tensor(0);
    const options = { width: 5, height: 4, fit: 'letterbox', fill: 114, mean: 0.5 };
    const picture = { ...pair, data: pair.data.slice() };
    const running = model.run({ x: fromImage(picture, { ...options, defer: true }), offset });
    picture.data.fill(7);
    assert.deepEqual((await running).y.data, fromImage(pair, options).data);

    const changed = fromImage(picture, { defer: true });
    changed.data.fill(3);
    assert.deepEqual([...(await model.run({ x: changed, offset })).y.data], Array(6).fill(3));
    assert.equal((await model.profile({ x: fromImage(pair, { defer: true }), offset })).length, 1);

    const grey = fromImage(pair, { channels: 'L', defer: true });
    await assert.rejects(model.run({ x: grey, offset }), tenrecError('invalid-input', /input "x"/));
    const unreadable = fromImage({ width: 2, height: 1 }, { defer: true });
    await assert.rejects(model.run({ x: unreadable, offset }), tenrecError('invalid-input', /could not be read/));
    const gone = fromImage(picture, { defer: true });
    structuredClone(picture.data, { transfer: [picture.data.buffer] });
    await assert.rejects(model.run({ x: gone, offset }), tenrecError('invalid-input', /needs 8 RGBA bytes, not 0/));
  });
}

test('one size alone keeps the proportions', () => {
  assert.deepEqual(fromImage(pair, { width: 8 }).dims, [1, 3, 4, 8]);
  assert.deepEqual(fromImage(pair, { height: 3 }).dims, [1, 3, 3, 6]);
});

test('a letterbox has bars of the fill colour, and says where the picture lies', () => {
  const options = { ...greyBytes, width: 2, height: 3, fit: 'letterbox', fill: 114 };
  const centred = fromImage(greys(2, [10, 20]), options);
  assert.deepEqual([...centred.data], [114, 114, 10, 20, 114, 114]);
  assert.deepEqual(centred.placement, { x: 0, y: 1, width: 2, height: 1 });
  assert.deepEqual(
    [...fromImage(greys(2, [10, 20]), { ...options, align: 'top-left' }).data],
    [10, 20, 114, 114, 114, 114],
  );
  const coloured = fromImage(greys(1, [9]), { type: 'uint8', width: 3, height: 1, fit: 'letterbox', fill: [1, 2, 3] });
  assert.deepEqual([...coloured.data], [1, 9, 1, 2, 9, 2, 3, 9, 3]);
});

test('a crop keeps the middle', () => {
  const cropped = fromImage(greys(4, [1, 2, 3, 4, 5, 6, 7, 8]), { ...greyBytes, width: 2, height: 2, fit: 'crop' });
  assert.deepEqual([...cropped.data], [2, 3, 6, 7]);
  assert.deepEqual(cropped.placement, { x: -1, y: 0, width: 4, height: 2 });
});

test('a wrong picture or option is refused, with the cause', () => {
  const cases = [
    [null, {}, /is null, not a picture/],
    [{ ...pair, width: 3 }, {}, /needs 12 RGBA bytes, not 8/],
    [{ ...pair, width: 0 }, {}, /has no pixels/],
    [{ ...pair, data: new Float32Array(8) }, {}, /a Float32Array for its data/],
    [pair, { width: 1.5 }, /"width"/],
    [pair, { fit: 'cover' }, /"fit" must be one of stretch, letterbox, crop/],
    [pair, { resizer: 'canvas' }, /"resizer" must be one of portable, browser/],
    [pair, { defer: true, fit: 'cover' }, /"fit"/],
    [pair, { channels: 'rgb' }, /"channels"/],
    [pair, { mean: [1, 2] }, /"mean" must be a finite number, or 3 of them/],
    [pair, { deviation: 0 }, /"deviation"/],
    [pair, { width: 4, fill: [1] }, /"fill"/],
  ];
  for (const [image, options, message] of cases) {
    assert.throws(() => fromImage(image, options), tenrecError('invalid-input', message));
  }
});
