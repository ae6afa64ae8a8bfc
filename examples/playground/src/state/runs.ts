import { computed, type Signal, signal } from '@preact/signals';
import type { Tensor, ValueInfo } from 'tenrec';
import type { OpenedModel } from '../model/description.js';
import { Remote } from '../remote.js';
import { openDimensions, type Sizes, sizeForPicture, withSizes } from '../run/dimensions.js';
import { guessSettings, type InputSettings, layoutsOf, pictureAxes } from '../run/input-settings.js';
import type { Backend, Measurement, Outcome, RunProgress, RunRequest, RunResult } from '../run/protocol.js';
import type { Summary } from '../run/summary.js';
import { Task } from './task.js';

const runner = () =>
  new Remote<RunRequest, RunResult, RunProgress>(
    () => new Worker(new URL('../run/runner.worker.ts', import.meta.url), { type: 'module' }),
  );

/** A model's inputs, and what came of them. Each change of an input runs the model again. */
export class Runs {
  readonly canRun: boolean;
  readonly backend: Signal<Backend>;
  readonly running = new Task();
  readonly sizes = signal<Sizes>(new Map());
  readonly outcome = signal<Outcome | undefined>(undefined);
  readonly measurement = signal<Measurement | undefined>(undefined);

  readonly inspecting = new Task();
  /** The value that the user looks at, and its summary once that has come. */
  readonly inner = signal<{ name: string; summary?: Summary } | undefined>(undefined);

  /** The size that each open dimension had in the last run, whether set or guessed. */
  readonly usedSizes = computed<Sizes>(() => {
    const sizesIn = (input: ValueInfo) => {
      const dims = (this.outcome.value?.feeds[input.name] as Tensor | undefined)?.dims;
      return dims ? openDimensions(input).map(([name, axis]) => [name, dims[axis] as number] as const) : [];
    };
    return new Map(this.#model.description.inputs.flatMap(sizesIn));
  });

  readonly nodeTimes = computed(() => {
    const times = new Map<string, number>();
    for (const { node, milliseconds } of this.measurement.value?.steps ?? []) {
      times.set(node, (times.get(node) ?? 0) + milliseconds);
    }
    return times;
  });

  readonly #model: OpenedModel;
  readonly #settings = signal<ReadonlyMap<ValueInfo, InputSettings>>(new Map());
  readonly #runner = runner();
  readonly #inspector = runner();
  #needsTiming = false;

  constructor(model: OpenedModel, backend: Backend = 'cpu') {
    this.backend = signal(backend);
    this.#model = model;
    this.canRun = model.description.unsupported.length === 0;
    this.run();
  }

  settingsOf(input: ValueInfo): InputSettings {
    return this.#settings.value.get(input) ?? guessSettings(input);
  }

  change(input: ValueInfo, changes: Partial<InputSettings>): void {
    this.#settings.value = new Map(this.#settings.value).set(input, { ...this.settingsOf(input), ...changes });
    // Timing would hold up the answers to a moving pen.
    this.run({ isTimed: changes.strokes === undefined });
  }

  setBackend(backend: Backend): void {
    this.backend.value = backend;
    this.measurement.value = undefined;
    this.run();
  }

  /** Without a size, it is guessed. */
  setSize(name: string, size: number | undefined): void {
    const sizes = new Map(this.sizes.value);
    if (size === undefined) sizes.delete(name);
    else sizes.set(name, size);
    this.sizes.value = sizes;
    this.run();
  }

  /** An open height and width follow the picture's. */
  async setPicture(input: ValueInfo, picture: File): Promise<void> {
    // The run says what is wrong with a file that is no picture.
    const bitmap = await createImageBitmap(picture).catch(() => undefined);
    if (bitmap) {
      const [, ...axes] = pictureAxes([...(input.dims ?? []).keys()], this.settingsOf(input).layout);
      const sides = sizeForPicture(bitmap);
      const open = openDimensions(input).filter(([, axis]) => axes.includes(axis));
      const sizes = open.map(([name, axis]) => [name, sides[axes.indexOf(axis)] as number] as const);
      this.sizes.value = new Map([...this.sizes.value, ...sizes]);
      bitmap.close();
    }
    this.change(input, { source: 'Picture', picture });
  }

  /** Gives it to the first input that can take one, if there is any. */
  offerPicture(picture: File): boolean {
    const input = this.#model.description.inputs.find((each) => layoutsOf(each).length > 0);
    if (input) this.setPicture(input, picture);
    return input !== undefined;
  }

  run({ isTimed = true } = {}): void {
    if (this.canRun) {
      this.#needsTiming ||= isTimed;
      this.running.queue('Running', (signal) => this.#runModel(signal));
    } else {
      this.#inspectAgain();
    }
  }

  /** Computes a value of the main graph, now and after each run. Without a name, it stops that. */
  inspect(name?: string): void {
    this.inspecting.cancel();
    this.inner.value = name === undefined ? undefined : { name };
    this.#inspectAgain();
  }

  close(): void {
    for (const task of [this.running, this.inspecting]) task.cancel();
    for (const worker of [this.#runner, this.#inspector]) worker.stop();
  }

  async #runModel(signal: AbortSignal): Promise<void> {
    const request = { ...this.#request(), isTimed: this.#needsTiming };
    this.#needsTiming = false;
    try {
      const measurement = await this.#runner.call(request, signal, (progress) => {
        if ('stage' in progress) {
          this.running.report({ label: progress.stage });
        } else {
          this.outcome.value = progress.outcome;
          this.#inspectAgain();
        }
      });
      if (measurement) this.measurement.value = measurement;
    } catch (error) {
      if (signal.aborted) return;
      this.outcome.value = undefined;
      this.measurement.value = undefined;
      this.#inspectAgain();
      throw error;
    }
  }

  #inspectAgain(): void {
    const name = this.inner.value?.name;
    if (name === undefined) return;
    this.inspecting.queue('Computing', async (signal) => {
      const request = { ...this.#request(), feeds: this.outcome.value?.feeds, inner: name, isTimed: false };
      await this.#inspector.call(request, signal, (progress) => {
        if ('outcome' in progress) this.inner.value = { name, summary: progress.outcome.outputs[0] };
      });
    });
  }

  #request(): Pick<RunRequest, 'files' | 'inputs' | 'backend'> {
    const inputs = this.#model.description.inputs.map((input) => {
      const settings = this.settingsOf(input);
      const sized = settings.shape ? { ...input, dims: settings.shape } : withSizes(input, this.sizes.value);
      return { input: sized, settings };
    });
    return { files: this.#model.files, inputs, backend: this.backend.value };
  }
}
