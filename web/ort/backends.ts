// Chooses what runs a session, from `executionProviders` and the backends that have been registered.
import { causedBy, refuseOption, TenrecError } from '../base/error.js';
import type { GpuRequest } from '../running/backend.js';
import { hasGpu } from './webgpu-settings.js';

interface Registration<Backend> {
  backend: Backend;
  priority: number;
  started?: Promise<void>;
}

/** That of onnxruntime-web's own engine, so that other backends rank as they do there. */
const builtInPriority = 10;

/** XNNPACK is onnxruntime-web 1.14's other provider for the CPU. */
const cpuNames = ['cpu', 'wasm', 'xnnpack'];

export type GpuFallback = GpuRequest['fallback'];

export class Backends<Backend extends { init(name: string): Promise<void> }> {
  readonly #builtIn: Registration<Backend>;
  readonly #makeBuiltIn: (gpu?: GpuFallback) => Backend;
  /** The built-in 'webgpu' is not here. It serves only by name, and gives way to any backend registered as that. */
  readonly #registrations: Map<string, Registration<Backend>>;

  constructor(makeBuiltIn: (gpu?: GpuFallback) => Backend) {
    this.#makeBuiltIn = makeBuiltIn;
    this.#builtIn = { backend: makeBuiltIn(), priority: builtInPriority };
    this.#registrations = new Map(['cpu', 'wasm'].map((name) => [name, this.#builtIn]));
  }

  register(name: string, backend: Backend, priority: number): void {
    const rival = this.#registrations.get(name);
    if (rival?.priority === priority && rival.backend !== backend) {
      throw new TenrecError('invalid-input', `another backend "${name}" already has the priority ${priority}.`);
    }
    if (rival && rival.priority >= priority) return;
    this.#registrations.delete(name);
    this.#registrations.set(name, { backend, priority });
  }

  list(): { name: string; bundled: boolean }[] {
    const listed = Array.from(this.#registrations, ([name, registration]) => ({
      name,
      bundled: registration === this.#builtIn,
    }));
    const offersGpu = globalThis.navigator?.gpu && !this.#registrations.has('webgpu');
    return offersGpu ? [...listed, { name: 'webgpu', bundled: true }] : listed;
  }

  /** The first of the providers that exists and starts. */
  async choose(providers: readonly (string | { name: string })[]): Promise<Backend> {
    if (!Array.isArray(providers)) refuseOption('executionProviders', 'an array of names');
    const asked: string[] = providers.map((provider) => provider?.name ?? provider);
    let failure: TenrecError | undefined;
    for (const [index, name] of (asked.length > 0 ? asked : this.#namesByPriority()).entries()) {
      const registration = this.#find(name);
      const onGpu = !registration && name === 'webgpu' && (await this.#onGpu(asked.slice(index + 1), providers));
      if (onGpu) return onGpu;
      if (!registration) continue;
      try {
        registration.started ??= registration.backend.init(name);
        await registration.started;
        return registration.backend;
      } catch (error) {
        failure ??= causedBy(error, 'engine-failed', `backend "${name}" could not start`);
      }
    }
    const message = `executionProviders has only ${asked.join(', ')}, which Tenrec lacks. Add "webgpu", "wasm" or "cpu".`;
    throw failure ?? new TenrecError('unsupported', message);
  }

  #find(name: string): Registration<Backend> | undefined {
    return this.#registrations.get(name) ?? (cpuNames.includes(name) ? this.#builtIn : undefined);
  }

  /** A software adapter is slower than the CPU, so it serves only a list that doesn't offer that. */
  async #onGpu(later: string[], providers: readonly unknown[]): Promise<Backend | undefined> {
    const fallback = later.some((name) => cpuNames.includes(name)) ? 'if-needed' : 'never';
    const next = later.map((name) => this.#find(name)).find(Boolean);
    // The load itself falls back to the CPU, or says why there is no GPU.
    const isSettled = !next || next === this.#builtIn;
    return isSettled || (await hasGpu(fallback, providers)) ? this.#makeBuiltIn(fallback) : undefined;
  }

  /** Among equals, the last to be registered comes first. */
  #namesByPriority(): string[] {
    const ranked = [...this.#registrations].reverse().sort(([, first], [, second]) => second.priority - first.priority);
    return ranked.filter(([, { priority }]) => priority >= 0).map(([name]) => name);
  }
}
