// Whether what the playground shows can be read and trusted. The tests of a group take turns on one page.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { zipSync } from 'fflate';
import { load } from 'tenrec';
import { readNpy } from '../../dist/cli/formats/npy.js';
import { needsChromium } from '../support/browser.js';
import { onnxToOrt } from '../support/ort-builder.js';
import { startServer } from '../support/server.js';
import { noise } from '../support/tensors.js';
import { shows, startPlayground } from './driver.js';
import * as models from './models.js';

const isGone = (locator) => locator.waitFor({ state: 'hidden' });

describe('the playground', needsChromium, () => {
  let site;
  before(async () => {
    site = await startPlayground();
  });
  after(() => site?.close());

  test('says what its results are for', async (t) => {
    const { page, open, enter, drop, typeValues, redPicture, button, radio, select, card, list, ...parts } =
      await site.visit(t);
    const { outputs, status, note, alert, ranksFirst, isTimed } = parts;
    const staleMark = page.getByText('Out of date');
    const guess = outputs.getByText(/rests on a guess/);
    const red = await redPicture();

    await t.test('runs at a size that is typed just before a click on Run', async () => {
      await open('colour.onnx', models.colourModel());
      await isTimed();
      await shows(outputs, 'For pixels [1, 3, 64, 64]: made up');
      await shows(outputs, /The inputs are made up/);
      await isGone(staleMark);
      await page.getByLabel('Size of height').fill('48');
      await staleMark.waitFor();
      await shows(status, 'The inputs have changed');

      await button('Run').last().hover();
      await page.mouse.down();
      await button('Cancel').waitFor();
      await page.mouse.up();
      await isTimed();
      await shows(outputs, 'For pixels [1, 3, 48, 64]: made up');
      await shows(card('Output negative'), '[1, 3, 48, 64]');
      await isGone(staleMark);
    });

    await t.test('marks outputs and times as stale after a run that was cancelled', async () => {
      await open('count.onnx', models.countingModel);
      await isTimed();
      await typeValues('1e15');
      await shows(status, 'Running…');
      await button('Cancel').click();
      await shows(outputs, /^For turns: (1|made up)$/);
      await staleMark.waitFor();
      await button('Time').click();
      await staleMark.waitFor();
    });

    await t.test('marks a guess of the normalisation until it is chosen or confirmed', async () => {
      await open('guessed.onnx', models.colourModel(), { 'red.png': red });
      await shows(guess, /normalisation and channel order/);
      assert.equal(await card('Input pixels').getByText('guessed').count(), 2);
      await select('Normalisation').selectOption('0 to 255');
      await shows(guess, /guess at the channel order/);
      await button('This is right').click();
      await isGone(guess);
      await shows(outputs, 'For pixels [1, 3, 64, 96]: red.png, 0 to 255, RGB');
    });

    await t.test('takes the format and the class names from the metadata', async () => {
      const properties = {
        'Image.BitmapPixelFormat': 'Bgr8',
        'image.nominalpixelrange': 'NominalRange_0_255',
        names: `{0: 'blue', 1: "lime's green", 2: 'red'}`,
      };
      await drop({ 'declared.onnx': models.colourModel(undefined, properties), 'red.png': red });
      await ranksFirst('red');
      await shows(list('Top classes'), '510');
      await shows(list('Top classes'), "lime's green");
      assert.equal(await card('Input pixels').getByText('from the model').count(), 2);
      assert.equal(await guess.count(), 0);
    });

    await t.test('names the classes from a file, in the forms that those have', async () => {
      await open('scores.onnx', models.echoModel('float32', [1, 3]), { 'labels.txt': 'ant\nbee\ncat\n' });
      await typeValues('0.1 0.7 0.2');
      await ranksFirst('bee');
      for (const [name, text, second] of [
        ['windows.txt', '\ufeffa\r\nb b\r\nc\r\n\r\n', 'b b'],
        ['numbered.txt', '0,tench, Tinca\n1,goldfish, Carassius\n2,shark', 'goldfish, Carassius'],
        ['digits.txt', '7\n8\n9', '8'],
        ['map.csv', 'index,mid,display_name\n0,/m/0,Speech\n1,/m/1,"Child, talking"\n2,/m/2,Shout', 'Child, talking'],
        ['sorted.csv', 'name;id;count\nlast;2;7\nfirst;0;7\nmiddle;1;7', 'middle'],
        ['list.json', '["a", "second", "c"]', 'second'],
        ['config.json', '{"size": 3, "id2label": {"0": "no", "1": "maybe", "2": "yes"}}', 'maybe'],
        ['keras.json', '{"0": ["n0", "x"], "1": ["n1", "why"], "2": ["n2", "z"]}', 'why'],
      ]) {
        await drop({ [name]: text });
        await ranksFirst(second);
      }
      await drop({ 'short.txt': 'a\nb' });
      await shows(outputs, /short.txt are for 2 classes, and here are 3 scores/);
      await ranksFirst(1);
      await drop({ 'wide.txt': Buffer.from('a\nb\nc', 'utf16le') });
      await shows(note, /wide.txt is not used/);
    });

    await t.test('ranks each row of a batch, and says which', async () => {
      await open('batch.onnx', models.echoModel('float32', ['batch', 3]));
      await typeValues('[[0, 1, 0], [0, 0, 1]]');
      await shows(card('Output y'), /Row\s+of 2/);
      await ranksFirst(1);
      await button('Next row').click();
      await ranksFirst(2);
    });

    await t.test('times nodes that share a name apart', async () => {
      await open('namesakes.onnx', models.namesakeModel);
      await isTimed();
      await button('Time').click();
      await shows(list('Time by operator'), 'MatMul × 2');
      await radio('By node').check();
      const made = [];
      for (const bar of await list('Time by node')
        .getByRole('button', { name: /^MatMul layer \d/ })
        .all()) {
        await bar.click();
        made.push(await parts.details.getByRole('article').first().getAttribute('aria-label'));
      }
      assert.deepEqual(made.sort(), ['Value cube', 'Value square']);
    });

    await t.test("starts a model's variables afresh for each answer", async () => {
      await open('sum.onnx', models.summingModel);
      await isTimed();
      await typeValues('5');
      await shows(card('Output y'), '-5');
      assert.equal(await page.getByRole('article').count(), 2);
      await enter(/^Values\./, '6');
      await shows(card('Output y'), '-6');
      await enter('Search the graph', 'Add');
      await card('Value next').getByRole('button', { name: 'View' }).click();
      await shows(card('Value next'), '6');
      assert.equal(await alert.count(), 0);
    });
  });

  test('changes no input without a word', async (t) => {
    const { page, open, enter, drop, chooseFiles, typeValues, redPicture, button, radio, select, card, ...parts } =
      await site.visit(t);
    const { outputs, status, note, alert, ranksFirst, isTimed } = parts;
    const red = await redPicture();

    await t.test('takes no picture for a model', async () => {
      await chooseFiles({ 'red.png': red });
      await shows(alert, /red.png is a picture, not a model/);
      assert.ok(await radio('Drawing').isChecked());
    });

    await t.test("keeps a picture's normalisation from the drawing", async () => {
      await button('Write 9').click();
      await ranksFirst(9);
      await isTimed();
      const before = await card('Output probabilities').textContent();
      await radio('Picture').check();
      await select('Normalisation').selectOption('−1 to 1');
      await shows(outputs, /made up/);
      await radio('Drawing').check();
      await shows(outputs, /the drawing/);
      assert.equal(await card('Output probabilities').textContent(), before);
    });

    await t.test('reads no digit from an empty pad', async () => {
      await button('Clear').click();
      await shows(status, 'The pad is empty');
      await isGone(parts.list('Top classes'));
    });

    await t.test('keeps typed sizes when a picture comes, and gives its own back when it goes', async () => {
      await open('colour.onnx', models.colourModel());
      await enter('Size of width', '192');
      await drop({ 'red.png': red });
      await shows(note, 'red.png is the input "pixels".');
      await shows(card('Output negative'), '[1, 3, 128, 192]');
      await radio('Random').check();
      await shows(card('Output negative'), '[1, 3, 64, 192]');
    });

    await t.test('starts Values with what the input had', async () => {
      await open('rate.onnx', models.rateModel);
      await shows(card('Output y'), '-16000');
      await radio('Values').check();
      await shows(outputs, 'For sr: 16000');
      await shows(card('Output y'), '-16000');
    });

    await t.test('says which of the files that came with a model it has no use for', async () => {
      await drop({ 'three.onnx': models.echoModel('int32', [3]), 'red.png': red, 'other.onnx': [0], 'stray.bin': [0] });
      await shows(note, 'red.png is not used: the model takes no picture.');
      await shows(note, /other.onnx is not used/);
      await shows(note, /stray.bin is not used/);
    });

    await t.test('takes values with brackets, spaces or words, and drops none', async () => {
      for (const [text, elements] of [
        ['[1,2,3]', '1, 2, 3'],
        ['4 5 6', '4, 5, 6'],
        ['true', '1, 1, 1'],
        ['(−7;\t8, False,)', '-7, 8, 0'],
      ]) {
        await typeValues(text);
        await shows(card('Output y'), elements);
      }
      await typeValues('1 2');
      await shows(outputs, 'For x [3]: 1 2, repeated');
      for (const [text, message] of [
        ['1 2 3 4', /takes 3 values, and you typed 4/],
        ['[1, 2', /brackets don't match/],
        ['1] 2', /brackets don't match/],
        ['[[1], [2, 3]]', /not all of one length/],
        ['1.5', /int32 can't hold 1.5/],
      ]) {
        await typeValues(text);
        await shows(alert, message);
      }
    });

    await t.test('sizes an open dimension by the typed values', async () => {
      await open('ids.onnx', models.echoModel('bfloat16', ['batch', 'length']));
      await typeValues('1 2 3');
      await shows(outputs, 'For x [1, 3]: 1 2 3');
      assert.equal(await page.getByLabel('Size of length').getAttribute('placeholder'), '3 (auto)');
    });
  });

  test('hides nothing of a result', async (t) => {
    const { page, open, enter, typeValues, download, redPicture, button, radio, card, boxes, details } =
      await site.visit(t);
    const cell = (text) => page.getByRole('cell', { name: String(text), exact: true }).waitFor();

    await t.test('scrolls a table to any of millions of elements, and downloads them', async () => {
      await open('range.onnx', models.rangeModel(4_000_000, 8));
      await radio('Table').check();
      await cell(9);
      const table = page.locator('.table');
      await table.evaluate((element) => element.scrollTo(element.scrollWidth, element.scrollHeight));
      await cell(3_999_999);
      await page.getByLabel('Go to an index').fill('0, 250001, 3');
      await cell(2_000_011);
      await table.press('ArrowUp');
      await cell(2_000_003);
      assert.ok((await page.getByRole('cell').count()) < 100);

      const { name, bytes } = await download(button('Download y as .npy'));
      const { type, dims, data } = readNpy(bytes);
      assert.deepEqual([name, type, dims], ['y.npy', 'int32', [1, 500_000, 8]]);
      assert.ok(data.every((element, index) => element === index));
    });

    await t.test('enlarges a picture beside its input', async () => {
      await open('colour.onnx', models.colourModel(), { 'red.png': await redPicture() });
      await shows(card('Output negative'), '[1, 3, 64, 96]');
      const small = await card('Output negative').getByRole('img').boundingBox();
      await button('Enlarge negative').click();
      const pictures = page.getByRole('dialog').getByRole('img');
      const firstPixel = (canvas) => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data];
      assert.deepEqual(await pictures.first().evaluate(firstPixel), [255, 0, 0, 255]);
      assert.deepEqual(await pictures.last().evaluate(firstPixel), [0, 255, 255, 255]);
      const [input, output] = [await pictures.first().boundingBox(), await pictures.last().boundingBox()];
      assert.ok(output.width > 1.5 * small.width && output.y === input.y && output.x >= input.x + input.width);
      await page.keyboard.press('Escape');
      await isGone(page.getByRole('dialog'));
    });

    await t.test('shows the shapes that the last run had', async () => {
      await open('shapely.onnx', models.shapelyModel);
      await typeValues('1 0 0 0 0 2 3 0');
      await shows(boxes.filter({ hasText: 'MaxPool' }), '[1, 1, 4]');
      await shows(boxes.filter({ hasText: 'NonZero' }), '[3, 3]');
      await typeValues('1 0 0 0 0 0 0 0');
      await shows(boxes.filter({ hasText: 'NonZero' }), '[3, 1]');
      await enter('Search the graph', 'inner Neg');
      await shows(details.getByRole('article', { name: 'Value Neg' }), '[1, 1, 8]');
    });

    await t.test('scrolls to any match of a search', async () => {
      await open('deep.onnx', models.residualModel(600));
      await page.getByLabel('Search the graph').fill('squash');
      const last = page.getByRole('option', { name: 'squash 119' });
      await page.getByRole('option').first().hover();
      while ((await last.count()) === 0) await page.mouse.wheel(0, 2000);
      await last.click();
      await shows(details, 'squash 119');
    });

    await t.test("opens a TFLite file, gives its input's scale, and ranks its output by that", async () => {
      await open('bytes.tflite', models.quantizedTflite);
      await shows(card('Input x'), 'scale 0.003906, zero point -128');
      await typeValues('-64 64');
      await shows(card('Output y'), '75.0%');
    });

    await t.test('opens an .ort file', async () => {
      await open('rate.ort', onnxToOrt(models.rateModel));
      await shows(card('Output y'), '-16000');
    });

    await t.test('shrinks a model, measures its error, and downloads it', async () => {
      const original = models.denseModel();
      await open('dense.onnx', original);
      await typeValues('1 -2 3');
      await button('Shrink').click();
      await button('Shrink the model').click();
      await shows(page, 'For x [1, 256]: 1 -2 3, repeated');
      const shown = Number.parseFloat(await card('Error of y').getByText('%').textContent()) / 100;
      const { name, bytes } = await download(button('Download'));
      assert.equal(name, 'dense.int8.onnx');
      assert.ok(bytes.length < 0.3 * original.length);

      const x = noise([1, 256]);
      x.data.set(x.data.map((_, index) => [1, -2, 3][index % 3]));
      const [wanted, got] = await Promise.all(
        [original, bytes].map(async (file) => (await load(file, { threads: 1 })).runSync({ x }).y.data),
      );
      const error = Math.hypot(...got.map((value, index) => value - wanted[index])) / Math.hypot(...wanted);
      assert.ok(error > 0 && Math.abs(shown / error - 1) < 0.06, `${shown} is not ${error}`);
    });
  });

  test("shows the digit's answer on a small phone without scrolling, and lets a finger reach any match", async (t) => {
    const phone = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
    const { page, open, button, list, ranksFirst, isSelected } = await site.visit(t, phone);
    await button('Write 6').tap();
    await ranksFirst(6);
    const answer = await list('Top classes').getByRole('listitem').first().boundingBox();
    assert.ok(answer.y + answer.height <= (await page.locator('.run-bar').boundingBox()).y);
    // A browser's own bars take the rest.
    await page.setViewportSize({ width: 375, height: 548 });
    const inBar = await page.getByTitle('The top class').getByText('6', { exact: true }).boundingBox();
    assert.ok(inBar.y + inBar.height <= 548);

    await open('deep.onnx', models.residualModel(60));
    await button('Graph').tap();
    await page.getByLabel('Search the graph').fill('squash');
    const { x, y, width, height } = await page.getByRole('listbox').boundingBox();
    const touch = await page.context().newCDPSession(page);
    const bottom = { x: x + width / 2, y: y + height - 10 };
    for (let step = 0; step <= 14; step++) {
      const touchPoints = [{ ...bottom, y: bottom.y - 20 * step }];
      await touch.send('Input.dispatchTouchEvent', { type: step ? 'touchMove' : 'touchStart', touchPoints });
    }
    await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await page.waitForFunction(
      (list) => list.scrollTop + list.clientHeight > list.scrollHeight - 5,
      await page.getByRole('listbox').elementHandle(),
    );
    await page.getByRole('option').last().tap();
    await isSelected('squash 11');
  });

  test('says what to do about a fault, for as long as it lasts', async (t) => {
    const withoutCors = await startServer();
    t.after(withoutCors.close);
    const { open, enter, drop, chooseFiles, button, card, alert, page } = await site.visit(t, {
      otherOrigin: withoutCors.origin,
    });

    await enter('Model URL', `${withoutCors.origin}/models/digits.onnx`);
    await shows(alert, /CORS.*download the file, and open it here/);
    await button('Write 2').click();
    await isGone(alert);

    const split = models.colourModel({ type: 'float32', dims: [1], external: { location: 'weights/gain.bin' } });
    await chooseFiles({ 'split.onnx': split });
    await shows(alert, /"weights\/gain.bin". Choose or drop the files together/);
    await open('split.onnx', split, { 'gain.bin': new Uint8Array(Float32Array.of(3).buffer) });
    await shows(card('Output negative'), '[1, 3, 64, 64]');

    for (const [size, message] of [
      ['99999999999', /too large. Try smaller sizes/],
      ['3x', /The size of height must be a whole number, not "3x"/],
    ]) {
      await enter('Size of height', size);
      await shows(alert, message);
      await page.getByLabel('Size of height').fill('32');
      await isGone(alert);
    }

    await open('pair.onnx', models.pairModel);
    await enter('Size of left', '2');
    await enter('Size of right', '3');
    await shows(alert, /It doesn't take a \[2\] and b \[3\]. Try other sizes/);

    await enter('Size of right', '2');
    await isGone(alert);

    await chooseFiles({ 'hands.task': zipSync({ 'palm.tflite': new Uint8Array(8) }) });
    await shows(alert, /hands.task is a zip of models, as a MediaPipe .task bundle is: palm.tflite/);
    await drop({ 'labels.txt': 'a\nb\nc' });
    await isGone(alert);
  });
});
