import type { LoadProgress } from 'tenrec';
import { externalFilesOf, Graph } from 'tenrec/graph';
import { serve } from '../serve.js';
import { describeModel } from './describe.js';
import type { ModelFiles, OpenedModel } from './description.js';
import { filesOf } from './files.js';

/** A page is given files without their folders, so they are matched to the model's by name alone. */
async function matchWeights({ model, externalData: given }: ModelFiles) {
  const unused = new Set(Object.keys(given));
  const matches = (unused.size > 0 ? await externalFilesOf(model) : []).flatMap((location) => {
    const name = location.slice(location.lastIndexOf('/') + 1);
    return unused.delete(name) ? [[location, given[name] as Blob] as const] : [];
  });
  return { files: { model, externalData: Object.fromEntries(matches) }, unused: [...unused] };
}

serve(async (source: string | ModelFiles, report: (progress: LoadProgress) => void): Promise<OpenedModel> => {
  const { files, unused } = typeof source === 'string' ? { files: undefined, unused: [] } : await matchWeights(source);
  let bytes = 0;
  const graph = await Graph.load(files?.model ?? (source as string), {
    externalData: files?.externalData,
    onProgress(progress) {
      bytes = progress.loaded;
      report(progress);
    },
  });
  const { description, hasRenamed } = describeModel(graph);
  // A copy saves the runner a second download, and gives it the nodes' new names.
  return { description, files: files && !hasRenamed ? files : filesOf(graph), bytes, unused };
});
