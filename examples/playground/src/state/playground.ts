import { signal } from '@preact/signals';
import type { LoadProgress } from 'tenrec';
import sampleUrl from '../../../../models/digits.onnx?url';
import { formatBytes } from '../format.js';
import type { ModelFiles, OpenedModel } from '../model/description.js';
import { type SortedFiles, sortFiles } from '../model/sort-files.js';
import { Remote } from '../remote.js';
import { Session } from './session.js';
import { Task } from './task.js';

function whyNoModel({ pictures: [picture], labels: [text] }: SortedFiles): string {
  return picture
    ? `${picture.name} is a picture, not a model. To run a model on it, choose Picture under Inputs, or drop it on the page.`
    : `${text?.name} is text, not a model. If it has class names, choose it together with the model, or drop it on the page.`;
}

export class Playground {
  /** A model that fails to open leaves the last one in place. */
  readonly session = signal<Session | undefined>(undefined);
  readonly opening = new Task();

  openSample(): void {
    this.openUrl(sampleUrl, 'digits.onnx');
  }

  openUrl(
    url: string,
    name = url
      .replace(/[?#].*/, '')
      .split('/')
      .findLast(Boolean) ?? url,
  ): void {
    // A worker would take a relative URL to be relative to its script.
    this.#open(name, URL.canParse(url, location.href) ? new URL(url, location.href).href : url);
  }

  /** Takes a model, perhaps with its weights, its class names and pictures to run it on. */
  openFiles(files: readonly File[]): void {
    const sorted = sortFiles(files);
    const [model, ...models] = sorted.models;
    this.dismiss();
    if (model) {
      const externalData = Object.fromEntries(sorted.weights.map((file) => [file.name, file]));
      this.#open(model.name, { model, externalData }, { ...sorted, models });
    } else {
      this.opening.failure.value = whyNoModel(sorted);
    }
  }

  /** Without a model among them, dropped files are for the open one. */
  dropFiles(files: readonly File[]): void {
    const sorted = sortFiles(files);
    const session = this.session.value;
    this.dismiss();
    if (session && sorted.models.length === 0) session.take(sorted);
    else if (files.length > 0) this.openFiles(files);
  }

  /** Takes away what was said of the last files. */
  dismiss(): void {
    this.opening.failure.value = undefined;
    const notes = this.session.value?.notes;
    if (notes?.value.length) notes.value = [];
  }

  #open(name: string, source: string | ModelFiles, others: Partial<SortedFiles> = {}): void {
    const reader = new Remote<typeof source, OpenedModel, LoadProgress>(
      () => new Worker(new URL('../model/reader.worker.ts', import.meta.url), { type: 'module' }),
    );
    const showProgress = ({ loaded, total }: LoadProgress) => {
      const amount = total ? `${formatBytes(loaded)} of ${formatBytes(total)}` : formatBytes(loaded);
      this.opening.report(
        loaded === total
          ? { label: `Reading ${name}` }
          : { label: `Loading ${name}: ${amount}`, share: total && loaded / total },
      );
    };
    this.opening.start(`Opening ${name}`, async (signal) => {
      const model = await reader.call(source, signal, showProgress).finally(() => reader.stop());
      const previous = this.session.value;
      previous?.close();
      this.session.value = new Session(name, model, previous?.runs.setup.value.backend);
      const weights = others.weights?.filter(({ name }) => model.unused.includes(name));
      await this.session.value.take({ ...others, weights });
    });
  }
}
