import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsChromium, openChromium } from '../support/browser.js';
import { externalModel, externalWeights, offsetModel } from '../support/fixtures.js';
import { onnxToOrt } from '../support/ort-builder.js';

const send = (body, headers) => (_, response) => response.writeHead(200, headers).end(body);
const strictPolicy = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'", 'Content-Type': 'text/html' };
const script = { 'Content-Type': 'text/javascript' };

const routes = {
  '/offset.onnx': send(offsetModel),
  '/offset.ort': send(onnxToOrt(offsetModel)),
  '/split/model.onnx': send(externalModel('weights.bin')),
  '/split/weights.bin': send(externalWeights),
  '/run.js': send(
    `import { load, tensor } from '/dist/index.js';
     export async function run(source, options) {
       const model = await load(source, options);
       const { y } = await model.run({ x: tensor([[1, 2]]) });
       return { build: model.engine.build, y: [...y.data] };
     }`,
    script,
  ),
  '/strict.html': send('<script type="module" src="/strict.js"></script>', strictPolicy),
  '/strict.js': send("import { run } from '/run.js'; globalThis.result = run('/offset.onnx');", script),
  '/editing-worklet.js': send(
    `import { Graph } from '/dist/graph/index.js';
     import { loadSync, tensor } from '/dist/index.js';
     async function negate(module) {
       const graph = await Graph.create({ module });
       graph.output('y', graph.add('Neg', [graph.input('x', 'float32', [2])]).outputs[0]);
       return [...loadSync(graph.toOnnx(), { module }).runSync({ x: tensor([1, 2]) }).y.data];
     }
     registerProcessor('model', class extends AudioWorkletProcessor {
       constructor({ processorOptions: { module } }) {
         super();
         negate(module).catch(String).then((result) => this.port.postMessage(result));
       }
       process() {}
     });`,
    script,
  ),
  '/worklet.js': send(
    `import { loadSync, tensor } from '/dist/index.js';
     registerProcessor('model', class extends AudioWorkletProcessor {
       constructor({ processorOptions: { bytes, module } }) {
         super();
         try {
           this.port.postMessage([...loadSync(bytes, { module }).runSync({ x: tensor([[1, 2]]) }).y.data]);
         } catch (error) {
           this.port.postMessage(String(error));
         }
       }
       process() {}
     });`,
    script,
  ),
};

test('in Chromium', needsChromium, async (t) => {
  const { page, origin, close } = await openChromium({ routes });
  t.after(close);
  t.beforeEach(() => page.goto(origin));
  const run = (...args) => page.evaluate(async (args) => (await import('/run.js')).run(...args), args);

  await t.test('a page downloads one engine, the relaxed one, once for all its models', async () => {
    assert.deepEqual(await run('offset.onnx'), { build: 'relaxed', y: [11, 22] });
    await run('offset.onnx');
    const fetched = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    const engines = fetched.filter((name) => name.endsWith('.wasm'));
    assert.deepEqual(engines, [`${origin}/dist/engine-relaxed.wasm`]);
  });

  await t.test('a page that only edits and saves downloads the editor alone', async () => {
    const fetched = await page.evaluate(async () => {
      const { Graph } = await import('tenrec/graph');
      await Graph.load((await Graph.load('/offset.onnx')).toOnnx());
      return performance.getEntriesByType('resource').map(({ name }) => name);
    });
    assert.deepEqual(
      fetched.filter((name) => name.endsWith('.wasm')),
      [`${origin}/dist/editor.wasm`],
    );
  });

  await t.test('an .ort file adds the converter to that, under a policy that forbids eval', async () => {
    await page.goto(`${origin}/strict.html`);
    for (const worker of [false, true])
      assert.deepEqual((await run('offset.ort', { worker, cache: true })).y, [11, 22]);
    const fetched = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
    const modules = fetched.filter((name) => name.endsWith('.wasm')).map((name) => name.split('/').at(-1));
    assert.deepEqual(modules.sort(), ['converter.wasm', 'engine-relaxed.wasm']);
  });

  await t.test('relaxed: false takes the plain engine', async () => {
    assert.deepEqual(await run('offset.onnx', { relaxed: false }), { build: 'simd', y: [11, 22] });
  });

  await t.test('external data is found beside a relative URL', async () => {
    assert.deepEqual((await run('split/model.onnx')).y, [11, 22]);
  });

  await t.test('a missing model gives its URL and status', async () => {
    await assert.rejects(run('/absent.onnx'), /absent\.onnx.*404/);
  });

  await t.test('a start that failed can be tried again', async () => {
    await page.route('**/*.wasm', (route) => route.fulfill({ status: 503 }), { times: 1 });
    await assert.rejects(run('offset.onnx'), /engine-relaxed\.wasm.*503/);
    assert.deepEqual((await run('offset.onnx')).y, [11, 22]);
  });

  await t.test('the engine may be served with the wrong content type', async () => {
    const asText = async (route) => route.fulfill({ response: await route.fetch(), contentType: 'text/plain' });
    await page.route('**/*.wasm', asText, { times: 1 });
    assert.deepEqual((await run('offset.onnx')).y, [11, 22]);
  });

  await t.test('a policy that forbids eval is no obstacle', async () => {
    await page.goto(`${origin}/strict.html`);
    assert.deepEqual((await page.evaluate(() => globalThis.result)).y, [11, 22]);
  });

  await t.test('an AudioWorklet runs a model on a posted engine', async () => {
    const result = await page.evaluate(async () => {
      const module = await (await import('tenrec')).compileEngine();
      const bytes = await (await fetch('/offset.onnx')).arrayBuffer();
      const context = new OfflineAudioContext(1, 128, 16000);
      await context.audioWorklet.addModule('/worklet.js');
      const { port } = new AudioWorkletNode(context, 'model', { processorOptions: { bytes, module } });
      return new Promise((resolve) => {
        port.onmessage = ({ data }) => resolve(data);
      });
    });
    assert.deepEqual(result, [11, 22]);
  });

  await t.test('an AudioWorklet builds a graph on tenrec/engine.wasm, and says that it needs that', async () => {
    const [built, refused] = await page.evaluate(async () => {
      const { default: exported } = await import('/tests/docs/engine-module.js');
      const context = new OfflineAudioContext(1, 128, 16000);
      await context.audioWorklet.addModule('/editing-worklet.js');
      const build = (module) =>
        new Promise((resolve) => {
          const { port } = new AudioWorkletNode(context, 'model', { processorOptions: { module } });
          port.onmessage = ({ data }) => resolve(data);
        });
      return [await build(exported), await build(await (await import('tenrec')).compileEngine())];
    });
    assert.deepEqual(built, [-1, -2]);
    assert.match(refused, /engine-failed.*tenrec\/engine\.wasm/);
  });

  await t.test('tenrec/ort runs a session', async () => {
    const result = await page.evaluate(async () => {
      const { InferenceSession, Tensor } = await import('tenrec/ort');
      const session = await InferenceSession.create('/offset.onnx');
      return [...(await session.run({ x: new Tensor('float32', [1, 2], [1, 2]) })).y.data];
    });
    assert.deepEqual(result, [11, 22]);
  });
});
