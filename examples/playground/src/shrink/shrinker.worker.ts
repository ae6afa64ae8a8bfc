import type { Feeds, Model } from 'tenrec';
import { Deviation } from '../../../../web/cli/comparing/deviation.js';
import { explain } from '../explain.js';
import type { ModelFiles } from '../model/description.js';
import { withGraph } from '../model/files.js';
import { runOnChosenInputs } from '../run/feeds.js';
import { loadFiles, runOn } from '../run/loading.js';
import { serve } from '../serve.js';
import type { ShrinkRequest, Shrunk } from './protocol.js';

/** The original, the graph and the result are in memory one at a time. */
async function withModel<Result>(files: ModelFiles, use: (model: Model) => Promise<Result>): Promise<Result> {
  const model = await loadFiles(files);
  return use(model).finally(() => model.dispose());
}

function shrink({ files, mode }: ShrinkRequest, feeds?: Feeds) {
  return withGraph(files, async (graph) => {
    const { layers } = graph.quantize({ mode, samples: feeds && mode === 'static' ? [feeds] : undefined });
    return { file: new Blob([graph.toOnnx()]), layers };
  });
}

serve(async (request: ShrinkRequest, report: (stage: string) => void): Promise<Shrunk> => {
  const { files, setup, mode } = request;
  report('Running the original');
  const original = await withModel(files, (model) => runOnChosenInputs(setup, (feeds) => runOn(model, feeds))).catch(
    (error) => {
      if (mode === 'static') throw error;
      return explain(error);
    },
  );
  report('Shrinking');
  if (typeof original === 'string') return { ...(await shrink(request)), check: { failure: original } };
  const { feeds, results } = original;
  const shrunk = await shrink(request, feeds);

  report('Running the smaller model');
  const found = await withModel({ model: shrunk.file, externalData: {} }, (model) => runOn(model, feeds));
  const errors = Object.entries(results).map(([name, expected]) => ({
    name,
    ...new Deviation().add(expected, found[name] ?? null).figures,
  }));
  return { ...shrunk, check: { feeds, errors } };
});
