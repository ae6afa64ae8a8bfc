import { signal } from '@preact/signals';
import type { QuantizeMode } from 'tenrec/graph';
import type { ModelFiles } from '../model/description.js';
import { Remote } from '../remote.js';
import type { Setup } from '../run/protocol.js';
import type { ShrinkRequest, Shrunk } from '../shrink/protocol.js';
import { Task } from './task.js';

/** Makes a smaller copy of the model. The result is always that of the mode that is chosen. */
export class Shrinker {
  readonly shrinking = new Task();
  readonly mode = signal<QuantizeMode>('int8');
  readonly result = signal<(Shrunk & { setup: Setup }) | undefined>(undefined);
  readonly #files: ModelFiles;

  constructor(files: ModelFiles) {
    this.#files = files;
  }

  setMode(mode: QuantizeMode): void {
    this.shrinking.cancel();
    this.shrinking.forget();
    this.result.value = undefined;
    this.mode.value = mode;
  }

  shrink(setup: Setup): void {
    const worker = new Remote<ShrinkRequest, Shrunk, string>(
      () => new Worker(new URL('../shrink/shrinker.worker.ts', import.meta.url), { type: 'module' }),
    );
    const request = { files: this.#files, mode: this.mode.value, setup };
    this.result.value = undefined;
    this.shrinking.start('Shrinking', async (signal) => {
      const call = worker.call(request, signal, (label) => this.shrinking.report({ label }));
      this.result.value = { ...(await call.finally(() => worker.stop())), setup };
    });
  }
}
