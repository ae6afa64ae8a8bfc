// @ts-check
// Usage: npm run bench:graphs. Shows that the Graph API and loading take time in proportion to a graph's size.
import { tensor } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { median, sum } from '../statistics.js';

const sizes = [20_000, 200_000];
const rounds = 3;
const stages = ['build', 'optimize', 'compile', 'run'];

/** @typedef {import('tenrec/graph').Value} Value */

/**
 * No two nodes are alike and all are needed, so that optimising leaves as many.
 * @type {Record<string, (graph: Graph, x: Value, size: number) => Value>}
 */
const forms = {
  chain(graph, x, size) {
    let last = x;
    for (let index = 0; index < size; index++) [last] = graph.add(index % 2 ? 'Sin' : 'Cos', [last]).outputs;
    return last;
  },
  'one value with that many consumers'(graph, x, size) {
    const results = Array.from(
      { length: size },
      (_, index) => graph.add('Elu', [x], { alpha: index + 0.5 }).outputs[0],
    );
    return graph.add('Concat', results, { axis: 0 }).outputs[0];
  },
};

/**
 * The milliseconds of each stage.
 * @param {(typeof forms)[string]} form
 * @param {number} size
 */
async function measure(form, size) {
  const marks = [performance.now()];
  const graph = await Graph.create({ threads: 1 });
  graph.output('y', form(graph, graph.input('x', 'float32', [4]), size));
  marks.push(performance.now());
  graph.optimize();
  marks.push(performance.now());
  const model = await graph.compile({ threads: 1 });
  marks.push(performance.now());
  model.runSync({ x: tensor([-1, 0, 1, 2]) });
  marks.push(performance.now());
  model.dispose();
  graph.dispose();
  return marks.slice(1).map((mark, index) => mark - (marks[index] ?? 0));
}

for (const [name, form] of Object.entries(forms)) {
  /** @type {number[][][]} By size, round and stage. */
  const times = sizes.map(() => []);
  await measure(form, Math.min(...sizes));
  for (let round = 0; round < rounds; round++) {
    for (const [index, size] of sizes.entries()) times[index]?.push(await measure(form, size));
  }
  const totals = times.map((samples) => median(samples.map(sum)));
  console.log(`${name}: ${((totals[1] ?? 0) / (totals[0] ?? 0)).toFixed(1)} times as long`);
  for (const [index, samples] of times.entries()) {
    const parts = stages.map(
      (stage, column) => `${stage} ${median(samples.map((row) => row[column] ?? 0)).toFixed(0)}`,
    );
    console.log(`  ${String(sizes[index]).padStart(6)} nodes: ${totals[index]?.toFixed(0)} ms (${parts.join(', ')})`);
  }
}
