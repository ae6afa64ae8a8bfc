// The model that is to be shrunk, as the yardstick for what is made of it.
import type { Feeds, Model } from 'tenrec';
import { runnerOf } from '../backend.js';
import { type Errors, errorsOf, medianTimes, type Outputs, recordOutputs } from '../comparing/report.js';
import { runnerAfresh } from '../own-state.js';
import type { Samples } from '../samples.js';
import type { Terminal } from '../terminal/terminal.js';
import { awaitRelease, isLarge } from './memory.js';

export class Original {
  readonly samples: Samples;
  readonly #model: Model;
  readonly #terminal: Terminal;
  #outputs: Outputs[] = [];
  /** Of a model that is no longer loaded. */
  #milliseconds: number | undefined;

  private constructor(model: Model, samples: Samples, terminal: Terminal) {
    this.#model = model;
    this.samples = samples;
    this.#terminal = terminal;
  }

  /** It takes the model over. */
  static async record(model: Model, samples: Samples, terminal: Terminal): Promise<Original> {
    const original = new Original(model, samples, terminal);
    terminal.progress('Running the original');
    original.#outputs = await recordOutputs(runnerAfresh(model), samples);
    const { heap } = model.memory;
    if (isLarge(heap)) {
      [original.#milliseconds] = await original.#time(model);
      model.dispose();
      await awaitRelease(heap);
    }
    return original;
  }

  errorsOf(other: Model): Promise<Errors> {
    return errorsOf((_, index) => this.#outputs[index] as Outputs, runnerAfresh(other), this.samples);
  }

  /** Its own time for a run, and the other's. */
  async timeBeside(other: Model): Promise<number[]> {
    if (this.#milliseconds === undefined) return this.#time(this.#model, other);
    return [this.#milliseconds, ...(await this.#time(other))];
  }

  dispose(): void {
    this.#model.dispose();
  }

  #time(...models: Model[]): Promise<number[]> {
    const actions = models.map((model) => () => runnerOf(model)(this.samples.feeds[0] as Feeds));
    return medianTimes(actions, this.#terminal);
  }
}
