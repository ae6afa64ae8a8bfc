import { type Signal, signal } from '@preact/signals';
import type { ValueInfo } from 'tenrec';
import { counted } from '../format.js';
import type { ModelDescription, OpenedModel } from '../model/description.js';
import { type Labels, labelsInFile, labelsInMetadata } from '../model/labels.js';
import type { SortedFiles } from '../model/sort-files.js';
import { layoutsOf } from '../run/picture-format.js';
import type { Backend } from '../run/protocol.js';
import { Explorer } from './explorer.js';
import { Runs } from './runs.js';
import { Shrinker } from './shrinker.js';

let sessions = 0;

/** An open model, and all that the user has done with it. */
export class Session {
  readonly id = sessions++;
  readonly name: string;
  readonly bytes: number;
  readonly description: ModelDescription;
  readonly explorer: Explorer;
  readonly runs: Runs;
  readonly shrinker: Shrinker;
  readonly labels: Signal<Labels | undefined>;
  /** What became of the files that came last. */
  readonly notes = signal<readonly string[]>([]);

  constructor(name: string, model: OpenedModel, backend?: Backend) {
    this.name = name;
    this.bytes = model.bytes;
    this.description = model.description;
    this.explorer = new Explorer(model.description);
    this.runs = new Runs(model, backend);
    this.shrinker = new Shrinker(model.files);
    // A failure to shrink may have been the fault of the inputs.
    this.runs.setup.subscribe(() => this.shrinker.shrinking.forget());
    this.labels = signal(labelsInMetadata(model.description.metadata));
  }

  /** Puts files to use, and says of each what for, or why not. */
  async take({ models = [], weights = [], pictures = [], labels = [] }: Partial<SortedFiles>): Promise<void> {
    const notes = [
      ...models.map(({ name }) => `${name} is not used: one model is open at a time.`),
      ...weights.map(({ name }) => `${name} is not used: the model keeps no weights in a file of that name.`),
      ...this.#takePictures(pictures),
    ];
    this.runs.commit();
    this.notes.value = [...notes, ...(await this.#takeLabels(labels))];
  }

  close(): void {
    this.explorer.close();
    this.runs.close();
    this.shrinker.shrinking.cancel();
  }

  #takePictures(pictures: File[]): string[] {
    // A fixed batch of several is rather some state that looks like pictures.
    const isSingle = ({ dims }: ValueInfo) => !dims?.slice(0, -3).some((size) => Number(size) > 1);
    const takers = this.runs.setup.value.inputs.filter(({ input }) => layoutsOf(input).length > 0 && isSingle(input));
    return pictures.map((picture, index) => {
      const settings = takers[index];
      if (!settings)
        return `${picture.name} is not used: the model takes ${index ? counted(takers.length, 'picture') : 'no picture'}.`;
      this.runs.editInput(settings, { source: 'Picture', picture });
      return `${picture.name} is the input "${settings.input.name}".`;
    });
  }

  async #takeLabels(files: File[]): Promise<string[]> {
    const lists = await Promise.all(files.map(labelsInFile));
    const chosen = lists.find(Boolean);
    if (chosen) this.labels.value = chosen;
    return files.map(({ name }, index) => {
      const labels = lists[index];
      if (!labels) return `${name} is not used: it is no list of class names in UTF-8.`;
      if (labels !== chosen) return `${name} is not used: ${chosen?.origin} names the classes.`;
      return `${name} has ${counted(labels.names.size, 'class name')}.`;
    });
  }
}
