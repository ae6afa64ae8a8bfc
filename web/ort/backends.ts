// Chooses what runs a session, from `executionProviders` and the backends that have been registered.
import { causedBy, refuseOption, TenrecError } from '../base/error.js';
import type { Source } from '../files/sources.js';
import { type ProfileEvent, TenrecHandler } from './handler.js';
import type { InferenceSession } from './session.js';

type Described = Pick<InferenceSession, 'inputNames' | 'outputNames' | 'inputMetadata' | 'outputMetadata'>;

/** A backend's side of a session. */
export interface InferenceSessionHandler extends Described {
  /** `fetches` has each wanted output, with a tensor to fill or null. */
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.NullableOnnxValueMapType,
    options: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  startProfiling(): void;
  // biome-ignore lint/suspicious/noConfusingVoidType: a backend written for onnxruntime returns void.
  endProfiling(): ProfileEvent[] | void;
  dispose(): Promise<void>;
}

export interface Backend {
  init(backendName: string): Promise<void>;
  createInferenceSessionHandler(
    model: Source,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSessionHandler>;
}

interface Registration {
  backend: Backend;
  priority: number;
  started?: Promise<void>;
}

/** Its priority is that of onnxruntime-web's own engine, so that other backends rank as they do there. */
const builtIn: Registration = {
  backend: {
    init: async () => {},
    createInferenceSessionHandler: (model, options) => TenrecHandler.create(model, options),
  },
  priority: 10,
};

const registrations = new Map([
  ['cpu', builtIn],
  ['wasm', builtIn],
]);

/** onnxruntime 1.14 has a shorter name for it. */
const handlerMakerOf = (backend: Backend): Backend['createInferenceSessionHandler'] =>
  backend.createInferenceSessionHandler ?? Object(backend).createSessionHandler;

/** Of two backends with one name, the higher priority stays. One with a negative priority serves only by name. */
export function registerBackend(name: string, backend: Backend, priority: number): void {
  if (typeof backend?.init !== 'function' || typeof handlerMakerOf(backend) !== 'function') {
    throw new TenrecError('invalid-input', `backend "${name}" must have init and createInferenceSessionHandler.`);
  }
  const rival = registrations.get(name);
  if (rival?.priority === priority && rival.backend !== backend) {
    throw new TenrecError('invalid-input', `another backend "${name}" already has the priority ${priority}.`);
  }
  if (rival && rival.priority >= priority) return;
  registrations.delete(name);
  registrations.set(name, { backend, priority });
}

export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  return Array.from(registrations, ([name, registration]) => ({ name, bundled: registration === builtIn }));
}

/** Among equals, the last to be registered comes first. */
function namesByPriority(): string[] {
  const ranked = [...registrations].reverse().sort(([, first], [, second]) => second.priority - first.priority);
  return ranked.filter(([, { priority }]) => priority >= 0).map(([name]) => name);
}

/** The first of the providers that exists and starts. */
async function chooseBackend(providers: readonly InferenceSession.ExecutionProviderConfig[]) {
  if (!Array.isArray(providers)) refuseOption('executionProviders', 'an array of names');
  const asked: string[] = providers.map((provider) => provider?.name ?? provider);
  let failure: TenrecError | undefined;
  for (const name of asked.length > 0 ? asked : namesByPriority()) {
    // XNNPACK is onnxruntime-web 1.14's other provider for the CPU.
    const registration = registrations.get(name) ?? (name === 'xnnpack' && builtIn);
    if (!registration) continue;
    try {
      registration.started ??= registration.backend.init(name);
      await registration.started;
      return registration.backend;
    } catch (error) {
      failure ??= causedBy(error, 'engine-failed', `backend "${name}" could not start`);
    }
  }
  const message = `executionProviders has only ${asked.join(', ')}, but Tenrec runs on the CPU. Add "wasm" or "cpu".`;
  throw failure ?? new TenrecError('unsupported', message);
}

export async function createHandler(
  model: Source,
  options: InferenceSession.SessionOptions,
): Promise<InferenceSessionHandler> {
  const backend = await chooseBackend(options.executionProviders || []);
  return handlerMakerOf(backend).call(backend, model, options);
}
