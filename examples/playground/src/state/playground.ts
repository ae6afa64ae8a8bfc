import { signal } from '@preact/signals';
import type { LoadProgress } from 'tenrec';
import sampleUrl from '../../../../models/digits.onnx?url';
import { formatBytes } from '../format.js';
import type { ModelFiles, OpenedModel } from '../model/description.js';
import { Remote } from '../remote.js';
import { Explorer } from './explorer.js';
import { Runs } from './runs.js';
import { Task } from './task.js';

/** An open model, and all that the user has done with it. */
export interface Session extends OpenedModel {
  id: number;
  name: string;
  explorer: Explorer;
  runs: Runs;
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

  /** Takes a model with its files of weights, or else a picture for the open model. */
  openFiles(files: readonly File[]): void {
    const model = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files[0];
    if (!model || (model.type.startsWith('image/') && this.session.value?.runs.offerPicture(model))) return;
    const others = files.filter((file) => file !== model).map((file) => [file.name, file]);
    this.#open(model.name, { model, externalData: Object.fromEntries(others) });
  }

  #open(name: string, source: string | ModelFiles): void {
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
      previous?.explorer.close();
      previous?.runs.close();
      const id = (previous?.id ?? 0) + 1;
      const runs = new Runs(model, previous?.runs.backend.value);
      this.session.value = { ...model, id, name, explorer: new Explorer(model.description), runs };
    });
  }
}
