import { compileEngine, type Model } from 'tenrec';
import { serve } from '../serve.js';
import { runOnChosenInputs } from './feeds.js';
import { loadFiles, runOn } from './loading.js';
import { type Backend, type RunProgress, type RunRequest, type RunResult, shapesKeyOf } from './protocol.js';
import { findShapes } from './shapes.js';
import { summarize } from './summary.js';
import { breathe, timeModel } from './timing.js';

let loaded: { model: Model; inner?: string; backend: Backend; loadMilliseconds: number } | undefined;

async function loadModel({ files, inner, setup: { backend } }: RunRequest) {
  loaded?.model.dispose();
  loaded = undefined;
  await compileEngine();
  const start = performance.now();
  const model = await loadFiles(files, { outputs: inner === undefined ? undefined : [inner], backend });
  return { model, inner, backend, loadMilliseconds: performance.now() - start };
}

serve(async (request: RunRequest, report: (progress: RunProgress) => void, hurry): Promise<RunResult> => {
  const { files, setup, inner, shapesKey } = request;
  if (!loaded || loaded.inner !== inner || loaded.backend !== setup.backend) {
    report({ stage: 'Compiling' });
    loaded = await loadModel(request);
  }
  const { model, loadMilliseconds } = loaded;
  report({ stage: 'Running' });
  const { feeds, results } = request.feeds
    ? { feeds: request.feeds, results: await runOn(model, request.feeds) }
    : await runOnChosenInputs(setup, (feeds) => runOn(model, feeds));
  report({ answer: { feeds, outputs: model.outputs.map(({ name }) => summarize(name, results[name] ?? null)) } });
  if (inner !== undefined) return undefined;

  try {
    await breathe(hurry);
    report({ stage: 'Timing' });
    if (shapesKey !== undefined && shapesKey !== shapesKeyOf(feeds)) report({ shapes: await findShapes(files, feeds) });
    const timing = await timeModel(model, feeds, hurry);
    return { ...timing, engine: model.engine, memory: model.memory, placement: model.placement, loadMilliseconds };
  } catch (error) {
    if (error === hurry.reason) return undefined;
    throw error;
  }
});
