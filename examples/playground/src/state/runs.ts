import { batch, computed, type Signal, signal } from '@preact/signals';
import type { Dims } from 'tenrec/graph';
import { isOpen, mainScope, type OpenedModel, type ValueDescription, valuesIn } from '../model/description.js';
import { type Sizes, sizesIn } from '../run/dimensions.js';
import { firstSettings, type InputSettings, isBlank } from '../run/input-settings.js';
import { declaredFormat } from '../run/picture-format.js';
import { type Backend, type Measurement, type Setup, type Shapes, shapesKeyOf } from '../run/protocol.js';
import { Inspector } from './inspector.js';
import { type Outcome, startRunner } from './runner.js';
import { Task } from './task.js';

/** A model's inputs, and what came of them. A result keeps the setup that it is for, and is stale once that changes. */
export class Runs {
  readonly canRun: boolean;
  readonly setup: Signal<Setup>;
  readonly running = new Task();
  readonly inspector: Inspector;
  readonly outcome = signal<Outcome | undefined>(undefined);
  readonly measurement = signal<(Measurement & Omit<Outcome, 'outputs'>) | undefined>(undefined);

  /** The size that each open dimension had in the last run, whether typed or not. */
  readonly usedSizes = computed<Sizes>(() => {
    const { inputs } = this.#model.description;
    return new Map(inputs.flatMap((input) => [...sizesIn(input, this.#lastDims.value.get(input.name) ?? [])]));
  });

  /** By the nodes' ids. Stale times are left out. */
  readonly nodeTimes = computed(() => {
    const times = new Map<string, number>();
    const measurement = this.measurement.value;
    for (const { node, milliseconds } of measurement && !this.isStale(measurement) ? measurement.steps : []) {
      times.set(node, (times.get(node) ?? 0) + milliseconds);
    }
    return times;
  });

  /** Of the last run's inputs and outputs. */
  readonly #lastDims = computed<ReadonlyMap<string, readonly number[] | null | undefined>>(() => {
    const { feeds = {}, outputs = [] } = this.outcome.value ?? {};
    const inputs = Object.entries(feeds).map(([name, feed]) => ({ name, dims: Object(feed).dims }));
    return new Map([...inputs, ...outputs].map(({ name, dims }) => [name, dims]));
  });

  readonly #shapes = signal<Shapes | undefined>(undefined);
  readonly #hasOpenShapes: boolean;
  readonly #model: OpenedModel;
  readonly #runner = startRunner();
  #requested: Setup | undefined;

  constructor(model: OpenedModel, backend: Backend = 'cpu') {
    const { inputs, metadata, scopes, unsupported } = model.description;
    const declared = declaredFormat(metadata);
    this.setup = signal({ backend, inputs: inputs.map((input) => firstSettings(input, declared)), sizes: new Map() });
    this.canRun = unsupported.length === 0;
    this.inspector = new Inspector(model.files, () => this.outcome.value ?? { setup: this.setup.value });
    this.#model = model;
    this.#hasOpenShapes = scopes.some((scope) => valuesIn(scope).some(isOpen));
  }

  isStale({ setup }: { setup: Setup }): boolean {
    return setup !== this.setup.value;
  }

  /** The shape that a value had in the last run, or else what the model says. */
  dimsOf({ name, dims }: Pick<ValueDescription, 'name' | 'dims'>, scope = mainScope): Dims | null {
    const outer = scope === mainScope ? this.#lastDims.value.get(name) : undefined;
    return outer ?? this.#shapes.value?.scopes[scope]?.get(name) ?? dims;
  }

  /** Makes the results stale, and runs nothing: the user may still be typing. */
  edit(changes: Partial<Setup>): void {
    this.setup.value = { ...this.setup.value, ...changes };
    this.running.forget();
  }

  editInput({ input }: InputSettings, changes: Partial<InputSettings>): void {
    this.edit({
      inputs: this.setup.value.inputs.map((each) => (each.input === input ? { ...each, ...changes } : each)),
    });
  }

  changeInput(settings: InputSettings, changes: Partial<InputSettings>): void {
    this.editInput(settings, changes);
    this.run();
  }

  /** Runs, if there are edits that no run was asked for. */
  commit(): void {
    if (this.setup.value !== this.#requested) this.run();
  }

  /** Leaving a field for the button Run asks twice, and gets one run. */
  run(): void {
    const setup = this.setup.value;
    if (setup === this.#requested && this.running.isBusy) return;
    this.#requested = setup;
    if (this.canRun) {
      this.#runner.hurry();
      this.running.queue('Running', (signal) => this.#runModel(setup, signal));
    } else {
      this.inspector.refresh();
    }
  }

  close(): void {
    this.running.cancel();
    this.#runner.stop();
    this.inspector.close();
  }

  async #runModel(setup: Setup, signal: AbortSignal): Promise<void> {
    if (setup.inputs.some(isBlank)) return this.#show(undefined);
    const shapesKey = this.#hasOpenShapes ? (this.#shapes.value?.key ?? null) : undefined;
    try {
      const measurement = await this.#runner.call(
        { files: this.#model.files, setup, shapesKey },
        signal,
        (progress) => {
          if ('stage' in progress) this.running.report({ label: progress.stage });
          else if ('shapes' in progress) this.#shapes.value = progress.shapes;
          else this.#show({ ...progress.answer, setup });
        },
      );
      if (measurement) this.measurement.value = { ...measurement, setup, feeds: this.outcome.value?.feeds ?? {} };
    } catch (error) {
      if (signal.aborted) return;
      this.#show(undefined);
      throw error;
    }
  }

  #show(outcome: Outcome | undefined): void {
    batch(() => {
      this.outcome.value = outcome;
      if (!outcome) this.measurement.value = undefined;
      if (!outcome || this.#shapes.value?.key !== shapesKeyOf(outcome.feeds)) this.#shapes.value = undefined;
    });
    this.inspector.refresh();
  }
}
