// @ts-check
import { fileURLToPath } from 'node:url';
import { outputOf, ScriptError } from '../../scripts/lib/commands.js';
import { softwareGpu } from '../../scripts/lib/software-gpu.js';
import { nodeHost } from './node.js';

/** @import { Adapter, Host } from '../types.js' */

/**
 * @param {NodeJS.ProcessEnv} env
 * @returns {Adapter | null}
 */
function adapterUnder(env) {
  const script = fileURLToPath(new URL('../gpu/print-adapter.js', import.meta.url));
  return JSON.parse(outputOf(process.execPath, [script], { env }) || 'null');
}

/**
 * Node.js with Dawn, on a hardware adapter if there is one and otherwise on lavapipe.
 * @returns {Promise<Host>}
 */
export async function dawnHost() {
  const found = adapterUnder(process.env);
  const env = found?.isHardware ? process.env : await softwareGpu();
  const adapter = found?.isHardware ? found : adapterUnder(env);
  if (!adapter) throw new ScriptError('Dawn finds no adapter, not even lavapipe. Try a browser, with --serve.');
  const node = nodeHost(undefined, env);
  return {
    name: node.name,
    adapter,
    async run(job, report) {
      // A process for each model, since both engines keep their device and its shaders.
      for (const testCase of job.cases) {
        await node
          .run({ ...job, cases: [testCase] }, report)
          .catch((error) => report({ model: testCase.name, error: error.message }));
      }
    },
  };
}
