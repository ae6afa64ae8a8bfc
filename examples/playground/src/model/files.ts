// From files to a graph, and back.
import { Graph } from 'tenrec/graph';
import type { ModelFiles } from './description.js';

export async function withGraph<Result>(files: ModelFiles, use: (graph: Graph) => Promise<Result>): Promise<Result> {
  const graph = await Graph.load(files.model, { externalData: files.externalData });
  return use(graph).finally(() => graph.dispose());
}

export function filesOf(graph: Graph): ModelFiles {
  const { model, externalData } = graph.toOnnx({ externalData: 'weights' });
  const blobs = Object.entries(externalData).map(([name, bytes]) => [name, new Blob([bytes])]);
  return { model: new Blob([model]), externalData: Object.fromEntries(blobs) };
}
