// Chooses what runs a session, from `executionProviders` and the backends that have been registered.
import { causedBy, refuseOption, TenrecError } from '../base/error.js';

interface Registration<Backend> {
  backend: Backend;
  priority: number;
  started?: Promise<void>;
}

/** That of onnxruntime-web's own engine, so that other backends rank as they do there. */
const builtInPriority = 10;

export class Backends<Backend extends { init(name: string): Promise<void> }> {
  readonly #builtIn: Registration<Backend>;
  readonly #registrations: Map<string, Registration<Backend>>;

  constructor(builtIn: Backend) {
    this.#builtIn = { backend: builtIn, priority: builtInPriority };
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
    return Array.from(this.#registrations, ([name, registration]) => ({
      name,
      bundled: registration === this.#builtIn,
    }));
  }

  /** The first of the providers that exists and starts. */
  async choose(providers: readonly (string | { name: string })[]): Promise<Backend> {
    if (!Array.isArray(providers)) refuseOption('executionProviders', 'an array of names');
    const asked: string[] = providers.map((provider) => provider?.name ?? provider);
    let failure: TenrecError | undefined;
    for (const name of asked.length > 0 ? asked : this.#namesByPriority()) {
      // XNNPACK is onnxruntime-web 1.14's other provider for the CPU.
      const registration = this.#registrations.get(name) ?? (name === 'xnnpack' && this.#builtIn);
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

  /** Among equals, the last to be registered comes first. */
  #namesByPriority(): string[] {
    const ranked = [...this.#registrations].reverse().sort(([, first], [, second]) => second.priority - first.priority);
    return ranked.filter(([, { priority }]) => priority >= 0).map(([name]) => name);
  }
}
