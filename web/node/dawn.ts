// WebGPU for a worker, from the package "webgpu". That aborts the whole process if a thread ends while it has a promise
// to settle, so this counts them.

interface Dawn {
  create(flags: string[]): GPU;
  globals: Record<string, { prototype: Record<string, (...parameters: unknown[]) => Promise<unknown>> }>;
}

const methodsThatPromise = {
  GPU: ['requestAdapter'],
  GPUAdapter: ['requestDevice'],
  GPUDevice: ['createComputePipelineAsync', 'popErrorScope'],
  GPUBuffer: ['mapAsync'],
  GPUQueue: ['onSubmittedWorkDone'],
};

const pending = new Set<Promise<unknown>>();
const devices: GPUDevice[] = [];
let isClosed = false;

function watch(promise: Promise<unknown>, givesDevice: boolean): Promise<unknown> {
  const settled = promise.then(
    (result) => givesDevice && devices.push(result as GPUDevice),
    () => {},
  );
  pending.add(settled);
  settled.then(() => pending.delete(settled));
  return promise;
}

/** Sets `navigator.gpu`, if the package is there. Its name is no literal, so that bundlers leave it alone. */
export async function openDawn(name: string): Promise<void> {
  const dawn: Dawn | undefined = await import(/* webpackIgnore: true */ /* @vite-ignore */ name).catch(() => undefined);
  if (!dawn) return;
  for (const [type, methods] of Object.entries(methodsThatPromise)) {
    const { prototype } = dawn.globals[type] as Dawn['globals'][string];
    for (const method of methods) {
      const original = prototype[method] as () => Promise<unknown>;
      prototype[method] = function (...parameters) {
        if (isClosed) return new Promise(() => {});
        return watch(original.apply(this, parameters as []), method === 'requestDevice');
      };
    }
  }
  Object.defineProperty(globalThis, 'navigator', { value: { gpu: dawn.create([]) } });
}

/** Resolves once the thread may end. Later calls of WebGPU get no answer. */
export async function closeDawn(): Promise<void> {
  isClosed = true;
  await Promise.all(pending);
  for (const device of devices) device.destroy();
  await Promise.all(devices.map(({ lost }) => lost));
}
