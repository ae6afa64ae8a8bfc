// Runs random graphs on the GPU and on the CPU, which must agree.
import { load } from 'tenrec';
import { eagerGpu, tileNames } from '../support/gpu.js';
import { caseFor, close, compare, describe, runByHand } from './check.js';
import { checkUndisturbed } from './disturbances.js';

/** Each tile in turn, and then the choices of an ordinary load. */
const settings = [...tileNames.map((tile) => eagerGpu({ tile })), { backend: 'webgpu', threads: 1 }];

async function runOnGpu(test, options) {
  const { bytes, feeds, disturbed, feedbacks, outputs, again } = test;
  const model = await load(bytes, { ...options, state: Object.fromEntries(feedbacks) });
  try {
    const isState = (name) => feedbacks.some(([, input]) => input === name);
    const only = (given, isWanted) => Object.fromEntries(Object.entries(given).filter(([name]) => isWanted(name)));
    const state = feedbacks.length > 0 ? model.createState(only(feeds[0], isState)) : undefined;
    const results = [];
    for (const given of [...feeds, ...(state ? [] : again.map((run) => feeds[run])), ...disturbed])
      results.push(
        await model.run(
          only(given, (name) => !isState(name)),
          { state, outputs },
        ),
      );
    return [results, model.placement];
  } finally {
    model.dispose();
  }
}

/** Checks the graphs of some seeds. Resolves to how many steps the GPU has had, and tells `onFailure` of each that fails. */
export async function checkSeedsOnGpu(first, count, onFailure) {
  let steps = 0;
  for (let seed = first; seed < first + count; seed++) {
    const test = caseFor(seed);
    const options = settings[seed % settings.length];
    const model = await load(test.bytes, { threads: 1 });
    try {
      const expected = runByHand(model, test);
      const disturbed = test.disturbed.map((given) => model.runSync(given));
      const [results, placement] = await runOnGpu(test, options);
      const actualDisturbed = results.splice(results.length - disturbed.length);
      compare('the GPU against the CPU', results, [...expected, ...test.again.map((run) => expected[run])], close);
      checkUndisturbed('on the GPU', actualDisturbed, { calm: expected[0], disturbed }, close);
      steps += placement.gpu;
    } catch (error) {
      onFailure(`seed ${seed}, with ${JSON.stringify(options)}: ${error.message}\n${await describe(test)}`);
    } finally {
      model.dispose();
    }
  }
  return steps;
}
