import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fromImage } from 'tenrec/image';
import { assertRefused, enterFolder, fedFrom, jsonOf } from '../../support/command-line.js';
import { identityModel } from '../../support/fixtures.js';
import { exif, jpegFile, pngFile } from '../../support/media-files.js';
import { buildModel, node } from '../../support/model-builder.js';

const rgba = ['uint8', [1, 'height', 'width', 4]];
const grey = ['uint8', [1, 1, 'height', 'width']];
const twoPixels = pngFile({ width: 2, rows: [[255, 0, 51, 0, 102, 255]] });

test('every kind of PNG gives its colours', async (t) => {
  const palette = { PLTE: [1, 2, 3, 4, 5, 6], tRNS: [9] };
  for (const [fields, expected] of [
    [{ colourType: 0, depth: 1, rows: [[0b10000000]] }, [255, 255, 255, 255, 0, 0, 0, 255]],
    [{ colourType: 0, depth: 16, rows: [[255, 255, 64, 64]] }, [255, 255, 255, 255, 64, 64, 64, 255]],
    [{ colourType: 4, rows: [[10, 20, 30, 40]] }, [10, 10, 10, 20, 30, 30, 30, 40]],
    [{ colourType: 3, depth: 4, rows: [[0x10]], chunks: palette }, [4, 5, 6, 255, 1, 2, 3, 9]],
    [{ colourType: 6, rows: [[1, 2, 3, 4, 5, 6, 7, 8]] }, [1, 2, 3, 4, 5, 6, 7, 8]],
  ]) {
    const withTail = Buffer.concat([pngFile({ width: 2, ...fields }), Buffer.from('left by an editor')]);
    assert.deepEqual((await fedFrom(t, rgba, withTail)).data, expected);
  }
});

test('a picture is turned upright by each Exif orientation', async (t) => {
  const rows = [
    [1, 2, 3],
    [4, 5, 6],
  ];
  for (const [index, expected] of [
    '123456',
    '321654',
    '654321',
    '456123',
    '142536',
    '415263',
    '635241',
    '362514',
  ].entries()) {
    const { dims, data } = await fedFrom(
      t,
      grey,
      pngFile({ width: 3, colourType: 0, rows, chunks: { eXIf: exif(index + 1) } }),
    );
    assert.deepEqual([dims.slice(2), data.join('')], [index < 4 ? [2, 3] : [3, 2], expected]);
  }
});

const darkThenLight = { width: 16, height: 8, data: new Uint8Array(512).map((_, at) => (at % 64 < 32 ? 40 : 200)) };

test('baseline, progressive and grey JPEGs are read, and turned', async (t) => {
  for (const options of [{ progressive: false, baseline: true }, { progressive: true }, { color_space: 1 }]) {
    const { dims, data } = await fedFrom(t, grey, await jpegFile(darkThenLight, { ...options, orientation: 6 }));
    assert.deepEqual(
      [dims, data],
      [
        [1, 1, 16, 8],
        [...Array(64).fill(40), ...Array(64).fill(200)],
      ],
    );
  }
});

test("the input's type and shape choose the layout, the size and the range", async (t) => {
  for (const [type, dims, data] of [
    [
      ['float32', ['n', 3, 'h', 'w']],
      [1, 3, 1, 2],
      [1, 0, 0, 0.4, 0.2, 1],
    ],
    [
      ['int32', ['h', 'w', 3]],
      [1, 2, 3],
      [255, 0, 51, 0, 102, 255],
    ],
    [
      ['int8', [1, 1, 2, 3]],
      [1, 1, 2, 3],
      [127, -128, -77, -128, -26, 127],
    ],
    [
      ['uint8', ['batch', 2, 2]],
      [1, 2, 2],
      [82, 89, 82, 89],
    ],
    [
      ['uint8', ['unk__6', 2, 2]],
      [1, 2, 2],
      [82, 89, 82, 89],
    ],
    [
      ['uint8', ['N', 'H', 'W', 'C']],
      [1, 1, 2, 3],
      [255, 0, 51, 0, 102, 255],
    ],
    [
      ['uint8', [1, 2]],
      [1, 2],
      [82, 89],
    ],
  ]) {
    const fed = await fedFrom(t, type, twoPixels, type[1].length === 4 && type[0] === 'int8' ? '--layout nhwc' : '');
    assert.deepEqual([fed.dims, fed.data], [dims, data], `${type}`);
  }
});

test('the options are those of fromImage, and the report says what was done', async (t) => {
  const options = {
    width: 4,
    height: 6,
    fit: 'letterbox',
    align: 'top-left',
    fill: 114,
    channels: 'BGR',
    range: 2,
    mean: [1, -2, 3],
    deviation: 4,
  };
  const words = Object.entries(options).map(([name, value]) => `--${name} ${value}`);
  const { data, note } = await fedFrom(t, ['float32', [1, 3, 'h', 'w']], twoPixels, words.join(' '));
  const pixels = { width: 2, height: 1, data: Uint8Array.of(255, 0, 51, 255, 0, 102, 255, 255) };
  assert.deepEqual(Float32Array.from(data), fromImage(pixels, options).data);
  assert.equal(note, '2×1 as BGR, 0 to 2, minus 1,-2,3, over 4');
});

test('a picture goes to the input that can take one', async (t) => {
  const inputs = { sizes: ['int64', [1, 2]], x: ['float32', [1, 3, 8, 8]] };
  enterFolder(t, {
    'm.onnx': buildModel({ inputs, nodes: [node('Relu', 'x', 'y')], outputs: ['y'] }),
    'a.png': twoPixels,
  });
  assert.deepEqual(
    (await jsonOf('run m.onnx a.png')).inputs.map(({ file }) => file),
    [undefined, 'a.png'],
  );
});

test('pictures that are damaged, too large or of other kinds are refused, as are idle options', async (t) => {
  enterFolder(t, {
    'm.onnx': identityModel(grey),
    'good.png': twoPixels,
    'cut.png': twoPixels.subarray(0, -20),
    'damaged.png': Buffer.from(twoPixels).fill(7, 44, 47),
    'huge.png': pngFile({ width: 60000, height: 60000, rows: [] }),
    'cut.jpg': (await jpegFile(darkThenLight, { progressive: false })).subarray(0, -4),
    'a.webp': 'RIFF',
  });
  await assertRefused('run m.onnx cut.png', 6, /cut\.png: .* PNG: it is cut short/);
  await assertRefused('run m.onnx damaged.png', 6, /PNG: it is damaged/);
  await assertRefused('run m.onnx huge.png', 7, /60000 by 60000/);
  await assertRefused('run m.onnx cut.jpg', 6, /JPEG: it is cut short/);
  await assertRefused('run m.onnx a.webp', 6, /neither a PNG nor a JPEG/);
  await assertRefused('run m.onnx good.png --fit squash', 6, /"fit" .* stretch, letterbox, crop/);
  await assertRefused('run m.onnx good.png --mean a,b', 2, /--mean needs numbers/);
  await assertRefused('run m.onnx --mean 1', 2, /--mean is for a picture/);
});
