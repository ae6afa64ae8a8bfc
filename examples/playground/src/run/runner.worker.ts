import { compileEngine, type Feeds, load, type Model, type Tensor, type Value } from 'tenrec';
import { runOnMadeUpInputs } from '../../../../web/cli/made-up-inputs.js';
import { messageOf, serve } from '../remote.js';
import { chosenTensor } from './feeds.js';
import type { Backend, RunProgress, RunRequest, RunResult } from './protocol.js';
import { summarize } from './summary.js';
import { timeModel } from './timing.js';

let loaded: { model: Model; inner?: string; backend: Backend; loadMilliseconds: number } | undefined;

async function loadModel({ files, inner, backend }: RunRequest) {
  loaded?.model.dispose();
  loaded = undefined;
  await compileEngine();
  const start = performance.now();
  const outputs = inner === undefined ? undefined : [inner];
  const model = await load(files.model, { externalData: files.externalData, outputs, backend });
  return { model, inner, backend, loadMilliseconds: performance.now() - start };
}

/** An inner value may need only some of the inputs. */
function runOn(model: Model, feeds: Feeds) {
  const needed = Object.entries(feeds).filter(([name]) => model.inputs.some((input) => input.name === name));
  return model.run<Record<string, Value>>(Object.fromEntries(needed));
}

/** Random inputs settle the shapes, and what the user chose takes their place. */
async function runOnChosenInputs(model: Model, { inputs }: RunRequest) {
  let feeds: Feeds = {};
  const { results } = await runOnMadeUpInputs({
    inputs: inputs.map(({ input }) => input),
    async run(random) {
      const chosen = inputs.map(async ({ input: { name }, settings }) => {
        try {
          return [name, await chosenTensor(settings, random[name] as Tensor)];
        } catch (error) {
          throw new Error(`input "${name}": ${messageOf(error)}`);
        }
      });
      feeds = Object.fromEntries(await Promise.all(chosen));
      return runOn(model, feeds);
    },
  });
  return { feeds, results };
}

serve(async (request: RunRequest, report: (progress: RunProgress) => void): Promise<RunResult> => {
  if (!loaded || loaded.inner !== request.inner || loaded.backend !== request.backend) {
    report({ stage: 'Compiling' });
    loaded = await loadModel(request);
  }
  const { model, loadMilliseconds } = loaded;
  report({ stage: 'Running' });
  const { feeds, results } = request.feeds
    ? { feeds: request.feeds, results: await runOn(model, request.feeds) }
    : await runOnChosenInputs(model, request);
  report({ outcome: { feeds, outputs: model.outputs.map(({ name }) => summarize(name, results[name] ?? null)) } });
  if (!request.isTimed) return undefined;

  report({ stage: 'Timing' });
  const timing = await timeModel(model, feeds);
  return { ...timing, engine: model.engine, memory: model.memory, placement: model.placement, loadMilliseconds };
});
