// Finds the shape that each value had in a run, without keeping any of the values.
import { type Feeds, TenrecError, type Tensor } from 'tenrec';
import type { Dims, Graph } from 'tenrec/graph';
import { isTensor } from '../../../../web/cli/elements.js';
import { describeScopes } from '../model/describe.js';
import { isOpen, type ModelFiles, valuesIn } from '../model/description.js';
import { withGraph } from '../model/files.js';
import { runOn } from './loading.js';
import { type Shapes, shapesKeyOf } from './protocol.js';

/** A shape that can't be found stays as the model has it, which is no reason to fail a run that went well. */
async function ifPossible(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof TenrecError)) throw error;
  }
}

/** Runs only what these shapes depend on. */
async function measure(graph: Graph, names: string[], feeds: Feeds, found: Map<string, Dims>): Promise<void> {
  graph.outputs = names.map((name) => graph.add('Shape', [graph.value(name) ?? null]).outputs[0]);
  const model = await graph.compile({ threads: 1 });
  const results = await runOn(model, feeds).finally(() => model.dispose());
  for (const [index, { name }] of graph.outputs.entries())
    found.set(names[index] as string, Array.from((results[name] as Tensor<'int64'>).data, Number));
}

/** Most follow from the shapes of the inputs. Those that depend on the elements are measured. */
export async function findShapes(files: ModelFiles, feeds: Feeds): Promise<Shapes> {
  const shapes: Shapes = { key: shapesKeyOf(feeds), scopes: [] };
  async function find(graph: Graph) {
    for (const input of graph.inputs) {
      const feed = feeds[input.name];
      if (isTensor(feed)) await ifPossible(() => input.setType(feed.type, feed.dims));
    }
    const values = describeScopes(graph).map(valuesIn);
    const found = values.map((scope) => new Map(scope.flatMap(({ name, dims }) => (dims ? [[name, dims]] : []))));
    shapes.scopes = found;
    const outputs = new Set(graph.outputs.map(({ name }) => name));
    const open = values[0]?.filter((value) => isOpen(value) && !outputs.has(value.name)).map(({ name }) => name);
    if (!open?.length || !found[0]) return;
    shapes.key = null;
    await measure(graph, open, feeds, found[0]);
  }
  await ifPossible(() => withGraph(files, find));
  return shapes;
}
