// @ts-check
// Tells the time that an engine spends in JavaScript and WebAssembly from the time that it waits for the GPU.
import { promiseHooks } from 'node:v8';
import { globals } from 'webgpu';

/** In milliseconds. On Linux it is this thread's own time, since a software adapter's threads take its core away. */
function clock() {
  if (process.platform !== 'linux') return performance.now();
  // This brings the thread's count up to date, which otherwise moves only at the scheduler's tick.
  process.cpuUsage();
  const { user, system } = /** @type {any} */ (process).threadCpuUsage();
  return (user + system) / 1000;
}

/**
 * Dawn polls while it waits, so the thread is never idle. But an engine resumes only from a promise, and so this adds
 * up the reactions to promises. It leaves out `submit`, in which Dawn and the driver do what a browser does elsewhere.
 * @param {() => Promise<unknown>} action
 */
export async function scriptTime(action) {
  let total = 0;
  let start = Number.NaN;
  const resume = () => {
    start = clock();
  };
  const pause = () => {
    total += clock() - start || 0;
    start = Number.NaN;
  };
  const { prototype } = /** @type {any} */ (globals).GPUQueue;
  const { submit } = prototype;
  prototype.submit = function (/** @type {unknown} */ commands) {
    pause();
    submit.call(this, commands);
    resume();
  };
  const removeHooks = promiseHooks.createHook({ before: resume, after: pause });
  try {
    await Promise.resolve().then(action);
    return total;
  } finally {
    removeHooks();
    prototype.submit = submit;
  }
}
