import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { needsChromium } from '../support/browser.js';
import { shows, startPlayground } from './driver.js';
import * as models from './models.js';

const digitsFile = readFileSync(join(root, 'models/digits.onnx'));

describe('the playground', needsChromium, () => {
  let site;
  before(async () => {
    site = await startPlayground();
  });
  after(() => site?.close());

  test('reads a digit while it is drawn, and each sample digit', async (t) => {
    const { page, button, ranksFirst, isTimed } = await site.visit(t);
    await ranksFirst(3);
    const pad = await page.getByRole('img', { name: 'Drawing pad' }).boundingBox();
    const moveTo = (x, y) => page.mouse.move(pad.x + x * pad.width, pad.y + y * pad.height, { steps: 6 });
    // It is small and in a corner, unlike the digits that the model knows.
    await moveTo(0.1, 0.1);
    await page.mouse.down();
    await moveTo(0.4, 0.1);
    await moveTo(0.2, 0.5);
    await ranksFirst(7);
    await page.mouse.up();

    for (let digit = 0; digit < 10; digit++) {
      await button(`Write ${digit}`).click();
      await ranksFirst(digit);
    }
    await isTimed();
    await button('Time').click();
    await shows(page, /on 1 thread, since the page is not cross-origin isolated/);
  });

  test('charts time by operator and by node, with threads on an isolated page', async (t) => {
    const { page, button, radio, list, details, status } = await site.visit(t, { isolated: true });
    const threads = Math.min(await page.evaluate(() => navigator.hardwareConcurrency), 4);
    await shows(status, new RegExp(`a run, on ${threads} thread`));
    await button('Time').click();
    await shows(list('Time by operator'), 'Conv × 3');
    const figures = await list('Time by operator').getByText('%').allTextContents();
    const shares = figures.map((text) => Number(/([\d.]+)%/.exec(text)[1]));
    assert.ok(Math.abs(shares.reduce((sum, share) => sum + share) - 100) < 1, figures.join());

    await radio('By node').check();
    await list('Time by node').getByRole('button', { name: /^Conv/ }).first().click();
    await shows(details, 'kernel_shape');
    await shows(details, '[3, 3]');
  });

  test('runs on the back end that is chosen, and says why a step is on the CPU', async (t) => {
    const { page, open, button, radio, list, status, ranksFirst, isSelected } = await site.visit(t);
    await radio('Auto').check();
    await shows(page, /It runs on the CPU, since .* software/);
    await radio('WebGPU').check();
    await shows(status, /a run, on WebGPU/);
    await button('Write 5').click();
    await ranksFirst(5);

    await open('mixed.onnx', models.mixedModel());
    await button('Time').click();
    await shows(page, /\d+ steps? on the GPU, and 1 on the CPU/);
    await shows(list('Steps on the CPU'), /NonZero × 1\w+/);
    await list('Steps on the CPU').getByRole('button').click();
    await isSelected('NonZero');
  });

  test('runs a model from a file, with the sizes, picture and normalisation that are chosen', async (t) => {
    const { page, open, enter, drop, card, details, boxes, button, select, redPicture } = await site.visit(t);
    await open('colour.onnx', models.colourModel());
    await shows(card('Input pixels'), '[batch, 3, height, width]');
    await enter('Size of batch', '2');
    await enter('Size of height', '40');
    await shows(card('Output negative'), /\[2, 3, 40, \d+\]/);

    await drop({ 'red.png': await redPicture() });
    await shows(card('Output negative'), '[2, 3, 40, 64]');
    await shows(card('Output means'), '2, 0, 0, 2, 0, 0');
    const firstPixel = (canvas) => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data];
    assert.deepEqual(await card('Output negative').getByRole('img').evaluate(firstPixel), [0, 255, 255, 255]);
    await select('Channel order').selectOption('BGR');
    await page.getByLabel('Normalisation').selectOption('0 to 255');
    await shows(card('Output means'), '0, 0, 510, 0, 0, 510');

    await t.test('and shows an inner value, which follows the input', async () => {
      await boxes.getByText('Mul').click();
      await shows(card('Value gain'), '2');
      await button('View').first().click();
      await details.getByRole('radio', { name: 'Statistics' }).check();
      await shows(card('Value amplified'), '510');
      await page.getByLabel('Normalisation').selectOption('−1 to 1');
      await shows(card('Value amplified'), '-2');
      await card('Value pixels').getByRole('button', { name: 'View' }).click();
      await shows(card('Value pixels'), '[2, 3, 40, 64]');
    });

    await t.test('and says what is wrong with a picture', async () => {
      await drop({ 'broken.png': [1, 2, 3] });
      await shows(page.getByRole('alert'), /broken.png is not a picture/);
    });
  });

  test('downloads a model once, with progress, and finds its weights', async (t) => {
    const model = models.colourModel({ type: 'float32', dims: [1], external: { location: 'gain.bin' } });
    const gain = new Uint8Array(Float32Array.of(3).buffer);
    const half = model.length >> 1;
    const responses = [];
    const routes = {
      '/net/colour.onnx'(_, response) {
        responses.push(response);
        response.writeHead(200, { 'Content-Length': model.length, 'Content-Type': 'application/octet-stream' });
        response.write(model.subarray(0, half));
      },
      '/net/gain.bin': (_, response) => response.end(gain),
    };
    const { page, enter, isOpen, open, card, typeValues } = await site.visit(t, { routes });
    const halfway = page.getByRole('progressbar', { name: `Loading colour.onnx: ${half} B of ${model.length} B` });
    async function triples() {
      await typeValues('5');
      await shows(card('Output means'), '15, 15, 15');
    }

    await enter('Model URL', '/net/colour.onnx');
    assert.equal(await halfway.evaluate((bar) => bar.value), half / model.length);
    await Promise.all([once(responses[0], 'close'), halfway.locator('..').getByText('Cancel').click()]);
    await isOpen('digits.onnx');

    await enter('Model URL', '/net/colour.onnx');
    await halfway.waitFor();
    responses[1].end(model.subarray(half));
    await isOpen('colour.onnx');
    await triples();
    assert.equal(responses.length, 2);

    await open('local.onnx', model, { 'gain.bin': gain });
    await triples();
  });

  test('says why a file will not open, and stays usable', async (t) => {
    const { page, chooseFiles, enter, drop, isOpen, button, ranksFirst } = await site.visit(t);
    const alert = page.getByRole('alert');
    await chooseFiles({ 'cut.onnx': digitsFile.subarray(0, 50000) });
    await shows(alert, /cut\.onnx.*(damaged|truncated|cut short)/);
    await button('Write 8').click();
    await ranksFirst(8);

    await enter('Model URL', '/missing.onnx');
    await shows(alert, /missing\.onnx.*404/);
    await drop({ 'good.onnx': models.colourModel() });
    await isOpen('good.onnx');
    assert.equal(await alert.count(), 0);
  });

  test('lists and marks an unknown operator, and computes what comes before it', async (t) => {
    const { page, open, list, button, boxes, details, isSelected, typeValues, card } = await site.visit(t);
    await open('unknown.onnx', models.unknownOperatorModel);
    assert.equal(await list('Unsupported operators').textContent(), 'com.example.Frobnicate in 1 node');
    await shows(boxes, 'Abs');
    assert.deepEqual(await boxes.filter({ hasText: 'not supported' }).allTextContents(), ['Frobnicatenot supported']);
    assert.ok(await button('Run').last().isDisabled());

    await button('com.example.Frobnicate').click();
    await isSelected('mystery');
    await shows(details, '11');
    await typeValues('4, -5');
    await card('Value negative').getByRole('button', { name: 'View' }).click();
    await shows(card('Value negative'), '-4, 5');
    await card('Value frobnicated').getByRole('button', { name: 'View' }).click();
    await shows(card('Value frobnicated').getByRole('alert'), /Frobnicate/);
    await typeValues('four');
    await card('Value negative').getByRole('button', { name: 'View' }).click();
    await shows(page.getByRole('alert'), 'Input "x": "four" is not a number.');
  });

  test('cancels a run that would never end, and runs again', async (t) => {
    const { open, typeValues, button, status, card, isTimed } = await site.visit(t);
    await open('count.onnx', models.countingModel);
    await isTimed();
    await typeValues('1000000000000000');
    await shows(status, 'Running…');
    await button('Cancel').click();
    await shows(status, 'Cancelled');
    await typeValues('42');
    await shows(card('Output count'), '42');
  });

  test("shows a model's text as text", async (t) => {
    const { page, open, enter, isSelected, isTimed, button, radio, boxes, card } = await site.visit(t);
    const { markup } = models;
    async function assertHarmless() {
      assert.equal(await page.locator('main img').count(), 0);
      assert.equal(await page.title(), 'Tenrec playground');
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
    await open(`${markup}.onnx`, models.hostileModel);
    await isTimed();
    await shows(card('Output toString'), JSON.stringify(markup));
    await shows(boxes, '__proto__');
    await enter('Search the graph', '<img');
    await isSelected(markup);
    await assertHarmless();
    await enter('Search the graph', 'widewide');
    await isSelected('Identity');
    await button('Model').click();
    await shows(page.getByRole('region', { name: 'Properties' }), markup);
    await assertHarmless();
    await button('Time').click();
    await radio('By node').check();
    await assertHarmless();
  });

  test('lays out 5,000 nodes, and draws only those in view', async (t) => {
    const { page, open, enter, boxes, graph, isSelected, isTimed } = await site.visit(t);
    await open('deep.onnx', models.residualModel(5000));
    await shows(page, /^5,000 nodes/);
    await boxes.first().waitFor();
    await isTimed();
    assert.ok((await boxes.count()) < 50);

    await enter('Search the graph', 'residual 777');
    await isSelected('residual 777');
    const [box, frame] = [await page.locator('.box.selected').boundingBox(), await graph.boundingBox()];
    assert.ok(box.y > frame.y && box.y + box.height < frame.y + frame.height);
    await page.keyboard.press('0');
    await boxes.nth(80).waitFor();
    assert.ok((await boxes.count()) < 400);
    await page.keyboard.press('End');
    await isSelected('x1000');
  });

  test('works by keyboard alone', async (t) => {
    const { page, button, graph, boxes, details, open, isSelected, ranksFirst } = await site.visit(t);
    const { keyboard } = page;
    async function tabTo(control) {
      for (let presses = 0; !(await control.evaluate((element) => element.matches(':focus-visible'))); presses++) {
        assert.ok(presses < 40, `Tab never reaches ${control}`);
        await keyboard.press('Tab');
      }
      assert.equal(await control.evaluate((element) => getComputedStyle(element).outlineStyle), 'solid');
    }
    await tabTo(button('Write 5'));
    await keyboard.press('Enter');
    await ranksFirst(5);

    await boxes.first().waitFor();
    await tabTo(graph);
    for (const [key, title] of [
      ['ArrowDown', 'image'],
      ['ArrowDown', 'Conv'],
      ['End', 'probabilities'],
      ['ArrowUp', 'Softmax'],
    ]) {
      await keyboard.press(key);
      await isSelected(title);
    }
    const place = () => page.locator('.box.selected').boundingBox();
    const start = await place();
    await keyboard.press('Shift+ArrowDown');
    assert.ok((await place()).y < start.y - 50);
    await keyboard.press('+');
    assert.ok((await place()).width > start.width * 1.2);

    await keyboard.type('/conv');
    await shows(page, '1 of 3');
    await keyboard.press('ArrowDown');
    await keyboard.press('Enter');
    await shows(details, '[1, 32, 14, 14]');
    await tabTo(button('View').nth(2));
    await keyboard.press('Space');
    await details.getByRole('img').waitFor();
    await keyboard.press('Escape');
    await details.waitFor({ state: 'detached' });
    assert.ok(await graph.evaluate((element) => element === document.activeElement));

    await open('branches.onnx', models.branchingModel);
    await boxes.first().waitFor();
    await keyboard.type('/choice\n');
    await tabTo(button('Open the subgraph').first());
    await keyboard.press('Enter');
    await shows(boxes, /^(Neg|Abs)$/);
    await keyboard.press('Home');
    await isSelected('x');
    await tabTo(button(/Out of/));
    await keyboard.press('Enter');
    await isSelected('choice');
  });

  test('fits a phone, in dark mode and by touch', async (t) => {
    const phone = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true, colorScheme: 'dark' };
    const { page, button, boxes, graph, isSelected, isTimed, ranksFirst } = await site.visit(t, phone);
    const touch = await page.context().newCDPSession(page);
    async function swipeDown(control) {
      const { x, y, width, height } = await control.boundingBox();
      for (const [step, type] of ['touchStart', 'touchMove', 'touchMove', 'touchMove'].entries()) {
        const touchPoints = [{ x: x + width / 2, y: y + (height * (step + 1)) / 5 }];
        await touch.send('Input.dispatchTouchEvent', { type, touchPoints });
      }
      await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    }
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.ok(
      background.match(/\d+/g).every((level) => level < 64),
      background,
    );
    await isTimed();
    await swipeDown(page.getByRole('img', { name: 'Drawing pad' }));
    await ranksFirst(1);

    for (const tab of ['Time', 'Model', 'Shrink', 'Run', 'Graph']) {
      await button(tab).first().tap();
      const overflows = (element) => element.scrollWidth > Math.min(element.clientWidth, 360);
      for (const part of await page.locator('html, .panel').all()) assert.ok(!(await part.evaluate(overflows)), tab);
    }
    const input = boxes.getByText('image');
    const start = await input.boundingBox();
    await swipeDown(graph);
    assert.ok((await input.boundingBox()).y > start.y + 100);
    await input.tap();
    await isSelected('image');
  });
});
