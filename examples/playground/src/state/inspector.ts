import { signal } from '@preact/signals';
import type { ModelFiles } from '../model/description.js';
import type { RunRequest } from '../run/protocol.js';
import { type Outcome, startRunner } from './runner.js';
import { Task } from './task.js';

type Inputs = () => Pick<RunRequest, 'setup' | 'feeds'>;

/** Computes the one value of the main graph that the user looks at. */
export class Inspector {
  readonly computing = new Task();
  /** The value is the outcome's only output, once that has come. */
  readonly inner = signal<{ name: string; outcome?: Outcome } | undefined>(undefined);
  readonly #files: ModelFiles;
  readonly #inputs: Inputs;
  readonly #runner = startRunner();

  constructor(files: ModelFiles, inputs: Inputs) {
    this.#files = files;
    this.#inputs = inputs;
  }

  /** Without a name, it stops looking. */
  inspect(name?: string): void {
    this.computing.cancel();
    this.inner.value = name === undefined ? undefined : { name };
    this.refresh();
  }

  refresh(): void {
    const name = this.inner.value?.name;
    if (name === undefined) return;
    this.computing.queue('Computing', async (signal) => {
      const { setup, feeds } = this.#inputs();
      await this.#runner.call({ files: this.#files, setup, feeds, inner: name }, signal, (progress) => {
        if ('answer' in progress) this.inner.value = { name, outcome: { ...progress.answer, setup } };
      });
    });
  }

  close(): void {
    this.computing.cancel();
    this.#runner.stop();
  }
}
