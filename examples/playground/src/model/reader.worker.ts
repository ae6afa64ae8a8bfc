import type { LoadProgress } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { serve } from '../remote.js';
import { describeModel } from './describe.js';
import type { ModelFiles, OpenedModel } from './description.js';

/** Saves the runner from downloading the model, and any weight files beside it, a second time. */
function copyOf(graph: Graph): ModelFiles {
  const { model, externalData } = graph.toOnnx({ externalData: 'weights' });
  const blobs = Object.entries(externalData).map(([name, bytes]) => [name, new Blob([bytes])]);
  return { model: new Blob([model]), externalData: Object.fromEntries(blobs) };
}

serve(async (source: string | ModelFiles, report: (progress: LoadProgress) => void): Promise<OpenedModel> => {
  const isUrl = typeof source === 'string';
  let bytes = 0;
  const graph = await Graph.load(isUrl ? source : source.model, {
    externalData: isUrl ? undefined : source.externalData,
    onProgress(progress) {
      bytes = progress.loaded;
      report(progress);
    },
  });
  return { description: describeModel(graph), files: isUrl ? copyOf(graph) : source, bytes };
});
