// @ts-check
// Usage: npm run bench:scaling [-- WORD]. Shows what ten times the size costs, for the rows whose names have that word.
import { load, tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { buildModel } from '../../tests/support/model-builder.js';
import { formatTime } from '../format.js';
import { graphs } from './graphs.js';
import { models } from './models.js';

const growth = 10;
const rounds = 3;
const smallerGraph = 20_000;

/** @typedef {{ load: number, run: number, heap: number }} Costs In milliseconds, and in MiB. */

/**
 * A first run counts, since it does the planning.
 * @param {() => Promise<import('tenrec').Model>} open
 * @param {import('tenrec').Feeds} feeds
 * @returns {Promise<Costs>}
 */
async function measure(open, feeds) {
  const start = performance.now();
  const model = await open();
  const loaded = performance.now();
  model.runSync(feeds);
  const costs = { load: loaded - start, run: performance.now() - loaded, heap: model.memory.heap / 2 ** 20 };
  model.dispose();
  return costs;
}

/**
 * Here, loading is building, optimising and compiling.
 * @param {import('./graphs.js').Form} form
 * @param {number} size
 */
async function buildGraph(form, size) {
  const graph = await Graph.create({ threads: 1 });
  graph.output('y', form(graph, graph.input('x', 'float32', [4]), size));
  graph.optimize();
  const model = await graph.compile({ threads: 1 });
  graph.dispose();
  return model;
}

/**
 * Prints the least of each cost for the two sizes, which take turns.
 * @param {string} name
 * @param {number} size
 * @param {(size: number) => () => Promise<Costs>} prepare
 */
async function compare(name, size, prepare, turns = rounds) {
  if (!name.includes(process.argv[2] ?? '')) return;
  const [measureSmall, measureLarge] = [prepare(size), prepare(size * growth)];
  const small = [await measureSmall()];
  /** @type {Costs[]} */
  const large = [];
  for (let turn = 0; turn < turns; turn++) {
    large.push(await measureLarge());
    small.push(await measureSmall());
  }
  const cells = /** @type {const} */ (['load', 'run', 'heap']).map((cost) => {
    const [before = 0, after = 0] = [small, large].map((samples) => Math.min(...samples.map((each) => each[cost])));
    return `${formatTime(before)} → ${formatTime(after)} (${(after / before).toFixed(1)}x)`;
  });
  console.log(`| ${name} | ${size.toLocaleString('en')} | ${cells.join(' | ')} |`);
}

console.log('| Ten times the | From | Load, ms | First run, ms | Heap, MiB |\n|---|---|---|---|---|');
for (const [name, [size, make]] of /** @type {[string, [number, Function]][]} */ (Object.entries(models))) {
  await compare(name, size, (size) => {
    const { model, feeds } = make(size);
    const bytes = buildModel(model);
    return () => measure(() => load(bytes, { threads: 1 }), feeds);
  });
}
for (const [name, form] of Object.entries(graphs)) {
  const feeds = { x: tensor([-1, 0, 1, 2]) };
  await compare(name, smallerGraph, (size) => () => measure(() => buildGraph(form, size), feeds), 2);
}
