// Loops that drop graphs and states, and never collect garbage or give way. Works in Node.js and in browsers.
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { buildModel, node } from './model-builder.js';

/** What one turn of a loop drops. */
export const turnBytes = 2 ** 24;
export const turns = 40;
const length = turnBytes / 4;
const floats = (count) => tensor(new Float32Array(count).fill(1), [count / 1024, 1024]);

const modelWith = (op) =>
  buildModel({
    inputs: { x: ['float32', [1024]] },
    initializers: { weights: floats(length) },
    nodes: [node('Add', ['x', 'weights'], 'sum'), node(op, 'sum', 'y')],
    outputs: ['y'],
  });

async function smallGraph() {
  const graph = await Graph.create();
  graph.output('y', graph.add('Neg', [graph.input('x', 'float32', [1])]).outputs[0]);
  return graph;
}

/** Counts the large buffers that `file` is copied into, and the heaps of graphs, until they are collected. */
function watchBytes(file) {
  const { Memory } = WebAssembly;
  const { set } = Uint8Array.prototype;
  const sizes = new Map();
  const registry = new FinalizationRegistry((key) => sizes.delete(key));
  const watch = {
    isCompiling: false,
    bytes: () => [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0),
    stop() {
      delete Uint8Array.prototype.set;
      Object.assign(WebAssembly, { Memory });
    },
  };
  function note(object, key, bytes) {
    if (!sizes.has(key)) registry.register(object, key);
    sizes.set(key, bytes);
  }
  Uint8Array.prototype.set = function (source, offset) {
    if (this.length === file.length) note(this.buffer, {}, this.length);
    set.call(this, source, offset);
  };
  WebAssembly.Memory = class extends Memory {
    #key = {};
    // The loops dispose of their models.
    #isOfGraphs = !watch.isCompiling;
    grow(pages) {
      const before = super.grow(pages);
      if (this.#isOfGraphs) note(this, this.#key, (before + pages) * 2 ** 16);
      return before;
    }
  };
  return watch;
}

/** Each returns one turn. */
export const graphLoops = {
  load: (file) => () => Graph.load(file),
  create() {
    const weights = floats(length);
    return async () => (await Graph.create()).constant(weights);
  },
  quantisation: (file) => async () => {
    (await Graph.load(file)).value('weights').quantization = { type: 'int8', scale: 0.5 };
  },
  'extract from a graph that is disposed': (file) => async () => {
    const graph = await Graph.load(file);
    graph.extract(['x'], ['sum']);
    graph.dispose();
  },
  async 'extract and compile'(_, compile) {
    const graph = await smallGraph();
    const weights = floats(length);
    return () => {
      graph.extract(['x'], ['y']).constant(weights);
      return compile(() => graph.compile({ threads: 1 }));
    };
  },
  async 'extract and dispose, so that only a small graph holds the heap'() {
    const graph = await smallGraph();
    const weights = floats(length);
    return () => {
      const part = graph.extract(['x'], ['y']);
      part.constant(weights);
      part.dispose();
    };
  },
  'load with a device'(file, compile) {
    const device = { name: 'adder', supports: ({ op }) => op === 'Add', compile: () => ({ run() {} }) };
    return () => compile(() => load(file, { devices: [device], threads: 1 }));
  },
};

/** Returns the most bytes that were held during a loop, and those that still are once it has been idle. */
export async function dropGraphs(name) {
  const file = modelWith('Relu');
  const watch = watchBytes(file);
  async function compile(start) {
    watch.isCompiling = true;
    (await start()).dispose();
    watch.isCompiling = false;
  }
  async function loop() {
    const turn = await graphLoops[name](file, compile);
    let most = 0;
    for (let count = 0; count < turns; count++) {
      await turn();
      most = Math.max(most, watch.bytes());
    }
    return most;
  }
  try {
    const most = await loop();
    for (let wait = 0; wait < 300 && watch.bytes() > 0; wait++) await new Promise((end) => setTimeout(end, 100));
    return { most, idle: watch.bytes() };
  } finally {
    watch.stop();
  }
}

/** Its runs are short, and so never give way. */
const stateful = buildModel({
  inputs: { x: ['float32', [1]], count: ['float32', [1]], cache: ['float32', [length / 1024, 1024]] },
  nodes: [node('Add', ['x', 'count'], 'y'), node('Identity', 'y', 'next'), node('Identity', 'cache', 'kept')],
  outputs: ['y', 'next', 'kept'],
});

/** Returns by how many bytes the heap grew, what the runs gave, and the count of a state that was kept all along. */
export async function dropStates(options) {
  const model = await load(stateful, { state: { next: 'count', kept: 'cache' }, threads: 1, ...options });
  const count = async (state) => (await model.run({ x: tensor([1]) }, { state })).y.data[0];
  const kept = model.createState();
  await count(kept);
  const { heap } = model.memory;
  const counts = new Set();
  for (let turn = 0; turn < turns; turn++) counts.add(await count(model.createState()));
  const result = { growth: model.memory.heap - heap, counts: [...counts], kept: await count(kept) };
  model.dispose();
  return result;
}
