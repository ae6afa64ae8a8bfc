// Loads a model that has devices or expansions, by editing it into one that has only host functions.

import { orAbort } from '../base/abort.js';
import { expands } from '../loading/options.js';
import { ownStateIn } from '../running/annotations.js';
import type { HostOp } from '../running/custom-ops.js';
import type { Model } from '../running/model.js';
import { isElementType } from '../tensors/element-types.js';
import { applyOps } from './expansion.js';
import type { Graph } from './graph.js';
import type { LoadOptions } from './load-options.js';
import { CompiledParts, offload } from './offloading.js';
import type { Value } from './value.js';
import { locate } from './views.js';

/** Keeps the constants that `spared` has. */
function removeUnneeded(graph: Graph, spared: readonly Value[]): void {
  const { views, number } = locate(graph);
  views.document.edit(
    'removeUnneeded',
    number,
    spared.map((value) => locate(value).number),
  );
}

/** Puts an input in a constant's place, so that nothing relies on its elements. Returns what puts it back. */
function makeInput(graph: Graph, constant: Value): () => void {
  const { name, type, dims } = constant;
  if (!isElementType(type)) return () => {};
  constant.name = graph.names.fresh(name);
  const input = graph.input(name, type, dims);
  graph.replaceUses(constant, input);
  return () => {
    graph.replaceUses(input, constant);
    graph.remove(input);
    constant.name = name;
  };
}

/** Edits the graph, and returns the options to compile it with. */
async function lower(graph: Graph, options: LoadOptions, owner: CompiledParts): Promise<LoadOptions> {
  const { devices = [], ops = [] } = options;
  // The download is over.
  const plain: LoadOptions = { ...options, devices: [], ops: [], onProgress: undefined, cache: undefined };
  const hostOps = ops.filter((op): op is HostOp => !expands(op));
  const find = (name: string) => graph.value(name) as Value;
  const returned = options.outputs ?? graph.outputs.map(({ name }) => name);
  const own = ownStateIn(Object.entries(graph.metadata.properties)).filter((names) => names.every(find));
  const outputs = [...new Set([...returned, ...Object.keys(options.state ?? {}), ...own.map(([output]) => output)])];
  const defaulted = own.map(([, input]) => input).filter((name) => find(name).kind === 'constant');
  const overridable = [...new Set([...(options.overridable ?? []), ...defaulted])].map(find);
  // Loading says best what is wrong with these options.
  if (!outputs.every(find) || overridable.some((value) => value?.kind !== 'constant')) return plain;

  graph.outputs = outputs.map(find).filter((output) => !overridable.includes(output));
  removeUnneeded(graph, overridable);
  const restorers = overridable.map((constant) => makeInput(graph, constant));
  const unknownDims = options.dims ? graph.fixDims(options.dims) : [];
  const dims = Object.fromEntries(Object.entries(options.dims ?? {}).filter(([name]) => unknownDims.includes(name)));
  if (ops.length > 0) {
    await applyOps(graph, ops);
    removeUnneeded(graph, overridable);
  }
  const partOps = await offload(graph, devices, hostOps, owner, options.signal);
  removeUnneeded(graph, overridable);
  for (const restore of restorers) restore();
  graph.outputs = outputs.map(find);
  return { ...plain, dims, ops: [...partOps, ...hostOps] };
}

/** Uses the graph up. */
export async function compileLowered(graph: Graph, options: LoadOptions): Promise<Model> {
  const owner = new CompiledParts();
  try {
    const model = await graph.compile(await orAbort(lower(graph, options, owner), options.signal));
    model.onDispose = owner.dispose;
    return model;
  } catch (error) {
    owner.dispose();
    throw error;
  } finally {
    graph.dispose();
  }
}
