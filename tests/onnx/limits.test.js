// The limits on what a file may hold.
import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { externalModel, offsetModel, temporaryFolder, tenrecError } from '../support/fixtures.js';
import { formula, ints, loadGraph, plain, runGraph } from '../support/graphs.js';
import { documentedLimit, numbered } from '../support/limits.js';
import { buildModel, node } from '../support/model-builder.js';
import { schema } from '../support/onnx-schema.js';
import { startServer } from '../support/server.js';

const x = tensor([1, 2]);
const flag = tensor(Uint8Array.of(1), [], 'bool');
const moreThan = (limit, things) => tenrecError('limit', new RegExp(`more than ${limit} ${things}`));
// With so little memory, a refusal that came after the allocation would be `out-of-memory`.
const frugal = { maxMemory: 1 << 20 };

describe('a model file that is too large', () => {
  const most = documentedLimit('Bytes in the model file');

  test('is refused unread', async (t) => {
    const path = join(temporaryFolder(t, { 'model.onnx': offsetModel }), 'model.onnx');
    truncateSync(path, most + 1);
    await assert.rejects(load(path), moreThan(most, 'bytes'));
    truncateSync(path, most);
    await assert.rejects(load(path), { code: 'invalid-model' });
  });

  test('is not downloaded', async (t) => {
    const announce = (_, response) => response.writeHead(200, { 'Content-Length': most + 1 }).write(offsetModel);
    const server = await startServer({ routes: { '/model.onnx': announce } });
    t.after(server.close);
    await assert.rejects(load(`${server.origin}/model.onnx`), moreThan(most, 'bytes'));
  });
});

describe('nodes', () => {
  const most = documentedLimit('Nodes');

  test('are counted before they are read', async () => {
    const emptyNodes = Buffer.alloc(2 * (most + 1), Uint8Array.of(0x0a, 0));
    const graphField = schema.Model.encode({ irVersion: 10, opsets: [{ version: 21 }] }).uint32(7 * 8 + 2);
    await assert.rejects(load(graphField.bytes(emptyNodes).finish(), frugal), moreThan(most, 'nodes'));
  });

  const doubling = (depth, leaf = (x, y) => node('Neg', x, y)) => ({
    opsets: { local: 1 },
    nodes: [node(`local.F${depth}`, 'x', 'y')],
    functions: numbered(depth + 1, (level) => {
      const step = level === 0 ? leaf : (x, y) => node(`local.F${level - 1}`, x, y);
      const nodes = [step('x', 'half'), step('half', 'y')];
      return { domain: 'local', name: `F${level}`, inputs: ['x'], outputs: ['y'], nodes };
    }),
  });

  test('of functions are counted before they are expanded', async () => {
    assert.deepEqual((await runGraph(doubling(8), { x })).y, x);
    for (const depth of [Math.ceil(Math.log2(most)) - 2, 60]) {
      await assert.rejects(loadGraph(doubling(depth), { x }, frugal), moreThan(most, 'nodes'));
    }
  });

  test('of functions stay in proportion to those in the file', async () => {
    const base = documentedLimit('Nodes that functions expand to');
    const written = (depth) => 2 * (depth + 1) + 1;
    assert.deepEqual((await runGraph(doubling(12), { x })).y, x);
    for (const depth of [14, 18]) {
      await assert.rejects(loadGraph(doubling(depth), { x }, frugal), moreThan(base + 100 * written(depth), 'nodes'));
    }
  });

  test('of functions count by their inputs and attributes', async () => {
    const sum = (x, y) => node('Sum', Array(200).fill(x), y);
    const lookUp = (x, y) => node('ai.onnx.ml.Imputer', x, y, { imputed_value_floats: Array(20_000).fill(0.5) });
    assert.deepEqual((await runGraph(doubling(0, sum), { x })).y, tensor([40_000, 80_000]));
    for (const leaf of [sum, lookUp]) {
      const graph = { ...doubling(10, leaf), opsets: { local: 1, 'ai.onnx.ml': 1 } };
      await assert.rejects(loadGraph(graph, { x }, frugal), moreThan('\\d+', 'nodes'));
    }
  });

  test('of functions count by the core nodes that they become', async () => {
    const normalise = (x, y) => node('MeanVarianceNormalization', x, y, { axes: [0] });
    const most = 2 * (documentedLimit('Nodes that functions expand to') + 100 * 29);
    await assert.rejects(loadGraph(doubling(13, normalise), { x }), moreThan(most, 'core nodes'));
  });

  test('of functions are not expanded past the limit by the Graph API', async () => {
    const graph = await Graph.load(buildModel({ ...doubling(60), inputs: { x: ['float32', [2]] }, outputs: ['y'] }));
    graph.optimize();
    await assert.rejects(graph.compile(frugal), moreThan(most, 'nodes'));
    graph.dispose();
  });
});

describe('repeated imports are cut short', () => {
  const base = documentedLimit('Repeated imports');
  const tooMany = (nodeCount) => moreThan(base + 32 * nodeCount, 'cases');

  test('where each of many nested loops changes a shape', async () => {
    const loops = (depth) => {
      const [before, after, seed] = ['before', 'after', 'seed'].map((name) => `${name}${depth}`);
      const inner = depth === 1 ? [] : loops(depth - 1);
      const nodes = [...inner, node('Concat', [before, depth === 1 ? before : 'y'], after, { axis: 0 })];
      const inputs = { index: ['int64', []], again: ['bool', []], [before]: ['float32'] };
      return [
        node('Identity', 'x', seed),
        node('Loop', ['once', '', seed], 'y', { body: { inputs, nodes, outputs: ['again', after] } }),
      ];
    };
    const feeds = { x, once: ints([1], []) };
    assert.deepEqual((await runGraph({ nodes: loops(5) }, feeds)).y.dims, [12]);
    await assert.rejects(loadGraph({ nodes: loops(40) }, feeds), tooMany(120));
  });

  test('where many nodes have several inputs of unknown rank', async () => {
    const inputs = { a: ['float32'], b: ['float32'], c: ['float32'] };
    const outputs = numbered(300, (index) => `y${index}`);
    const nodes = outputs.map((name) => node('Einsum', ['a', 'b', 'c'], name, { equation: '...,...,...->' }));
    await assert.rejects(loadGraph({ inputs, nodes, outputs }), tooMany(300));
  });
});

describe('nesting', () => {
  const most = documentedLimit('Nesting');
  const tooDeep = tenrecError('limit', new RegExp(`nested more than ${most} deep`));
  const feeds = { x, flag, once: ints([1], []) };
  const inputs = { x: ['float32', [2]], flag: ['bool', []], once: ['int64', []] };

  const wrappers = {
    If: (nodes, from, to) =>
      node('If', 'flag', to, {
        then_branch: { nodes, outputs: [from] },
        else_branch: { nodes: [node('Abs', 'x', from)], outputs: [from] },
      }),
    Loop: (nodes, from, to) => {
      const own = { [`index of ${to}`]: ['int64', []], [`again ${to}`]: ['bool', []], [`last ${to}`]: inputs.x };
      return node('Loop', ['once', '', 'x'], to, { body: { inputs: own, nodes, outputs: [`again ${to}`, from] } });
    },
  };
  const nest = (wrap, depth) =>
    numbered(depth, (level) => level).reduce(
      (nodes, level) => [wrap(nodes, `v${level}`, `v${level + 1}`)],
      [node('Neg', 'x', 'v0')],
    );
  const nestedModel = (wrap, depth) =>
    buildModel({ inputs, nodes: [...nest(wrap, depth), node('Identity', `v${depth}`, 'y')], outputs: ['y'] });

  async function assertNegates(loading) {
    const model = await loading;
    assert.deepEqual(plain((await model.run(feeds)).y).data, [-1, -2]);
    model.dispose();
  }

  for (const [op, wrap] of Object.entries(wrappers)) {
    test(`of ${op} up to the limit loads, runs, and is edited and saved`, async () => {
      const bytes = nestedModel(wrap, most);
      await assertNegates(load(bytes));
      await assertNegates(load(bytes, { worker: true }));
      const graph = await Graph.load(bytes);
      assert.match(graph.toString(), /Neg/);
      const copy = graph.extract(Object.keys(inputs), ['y']);
      copy.convertOpset(22);
      copy.optimize();
      await assertNegates(load(copy.toOnnx()));
      for (const each of [graph, copy]) each.dispose();
    });

    test(`of ${op} beyond the limit is refused`, async () => {
      await assert.rejects(load(nestedModel(wrap, most + 1)), tooDeep);
      await assert.rejects(Graph.load(nestedModel(wrap, most + 1)), tooDeep);
    });
  }

  test('counts functions and subgraphs together', async () => {
    const calling = (depth) => {
      const names = Object.keys(inputs);
      const functions = [
        { domain: 'local', name: 'F', inputs: names, outputs: [`v${depth}`], nodes: nest(wrappers.If, depth) },
      ];
      return buildModel({
        opsets: { local: 1 },
        functions,
        inputs,
        nodes: [node('local.F', names, 'y')],
        outputs: ['y'],
      });
    };
    await assertNegates(load(calling(most - 1)));
    await assert.rejects(load(calling(most)), tooDeep);
  });

  test('of types is refused beyond the limit', async () => {
    const type = numbered(most + 1, () => {}).reduce((inner) => ({ sequence: inner }), inputs.x);
    await assert.rejects(load(buildModel({ inputs: { y: type }, nodes: [], outputs: ['y'] })), tooDeep);
  });
});

describe('lists that are searched have a limit', () => {
  const negation = formula('Neg(x)');
  const named = (count, value) => Object.fromEntries(numbered(count, (index) => [`_${index}`, value(index)]));

  test('attributes', async () => {
    const most = documentedLimit('Attributes of a node');
    const withNotes = (count) => ({
      nodes: [
        node(
          'Neg',
          'x',
          'y',
          named(count, () => 1),
        ),
      ],
    });
    assert.deepEqual(plain((await runGraph(withNotes(most), { x })).y).data, [-1, -2]);
    await assert.rejects(loadGraph(withNotes(most + 1), { x }), moreThan(most, 'attributes'));
  });

  test('opsets', async () => {
    const most = documentedLimit('Opsets');
    assert.deepEqual(
      plain((await runGraph({ ...negation, opsets: named(most - 1, () => 1) }, { x })).y).data,
      [-1, -2],
    );
    await assert.rejects(loadGraph({ ...negation, opsets: named(most, () => 1) }, { x }), moreThan(most, 'opsets'));
  });

  test('files of external data', async () => {
    const most = documentedLimit('Files of external data');
    const initializers = named(most + 1, (index) => ({ type: 'int8', dims: [], external: { location: index } }));
    await assert.rejects(loadGraph({ ...negation, initializers }, { x }), moreThan(most, 'files'));
  });
});

describe('external data', () => {
  test("can't be outside the model's folder", async (t) => {
    const folder = temporaryFolder(t, { 'secret.bin': new Uint8Array(12) });
    const secret = join(folder, 'secret.bin');
    for (const location of ['../secret.bin', 'a/../../secret.bin', '..\\secret.bin', secret, `file://${secret}`]) {
      const inner = temporaryFolder(t, { 'model.onnx': externalModel(location) });
      await assert.rejects(load(join(inner, 'model.onnx')), tenrecError('invalid-model', /leaves the model's folder/));
    }
  });

  const run = (external, source) => {
    const w = { type: 'float32', dims: [2], external: { location: 'w', ...external } };
    return runGraph(formula('Add(x, w)', { w }), { x }, { externalData: { w: source } });
  };

  test('has offsets and lengths that do not wrap', async () => {
    for (const excess of [2n ** 32n, 2n ** 59n, 2n ** 64n]) {
      await assert.rejects(run({ offset: excess }, x.data), tenrecError('invalid-model', /cut short|an offset/));
      await assert.rejects(run({ length: excess + 8n }, x.data), tenrecError('invalid-model', /takes 8|a length/));
    }
  });

  test('may lie beyond the first 4 GiB of its file', { skip: process.platform === 'win32' }, async (t) => {
    const path = join(temporaryFolder(t, { w: new Uint8Array(x.data.buffer) }), 'w');
    truncateSync(path, 2 ** 32 + 8);
    assert.deepEqual((await run({ offset: 2 ** 32 }, path)).y, x);
  });
});
