// Where a command writes the model that it has made, and how.
import { basename } from 'node:path';
import { TenrecError } from 'tenrec';
import type { Graph, SavedModel } from 'tenrec/graph';
import type { Arguments, Options } from './command.js';
import { fail } from './failure.js';
import { beside, destinationOf, fileStems, refuseOverwriting, statOf, wouldReplace, writeFiles } from './files.js';
import { sourceOf } from './opening.js';

/** `ending` follows the input's name by default, as in '.optimized.onnx'. */
export const outputOptions = (ending: string): Options => ({
  output: { short: 'o', value: 'FILE', help: `Where to write (default: NAME${ending})` },
  'external-data': { help: 'Put the weights in a file beside the model' },
  force: { short: 'f', help: 'Replace files that exist' },
});

/** The default is in the current folder. */
export function outputPath(args: Arguments, ending: string): string {
  const source = sourceOf(args);
  const name = basename(/^\w\w+:/.test(source) && URL.canParse(source) ? new URL(source).pathname : source);
  const path = args.text('output') ?? `${fileStems([name.replace(/\.(onnx|ort|tflite)$/i, '')])[0]}${ending}`;
  if (/[\\/]$/.test(path) || statOf(destinationOf(path))?.isDirectory())
    args.refuse(`--output needs a file, and ${path} is a folder`);
  return path;
}

export const bytesOf = ({ model, externalData }: SavedModel) =>
  Object.values(externalData).reduce((sum, { length }) => sum + length, model.length);

export class ModelOutput {
  readonly path: string;
  readonly #sources: readonly string[];
  readonly #isForced: boolean;
  readonly #isExternal: boolean;
  readonly #isInPlace: boolean;

  /**
   * `sources` are the input's files, as `localFiles` gives them. Only with `mayReplaceInput` does `--force` let the model be
   * replaced by name. It never lets the input lose its weights to another model's.
   */
  constructor(path: string, args: Arguments, sources: readonly string[], { mayReplaceInput = false } = {}) {
    this.path = path;
    this.#sources = sources;
    this.#isForced = args.has('force');
    this.#isExternal = args.has('external-data') || sources.length > 1;
    this.#isInPlace = mayReplaceInput && sources[0] !== undefined && wouldReplace(path, sources[0]);
    this.#check(this.#isExternal ? [path, `${path}_data`] : [path]);
  }

  /** A model that is too large for one file gets external data whether it asks or not. */
  save(graph: Graph): SavedModel {
    try {
      if (!this.#isExternal) return { model: graph.toOnnx(), externalData: {} };
    } catch (error) {
      if (!(error instanceof TenrecError) || error.code !== 'limit') throw error;
    }
    return graph.toOnnx({ externalData: `${basename(this.path)}_data` });
  }

  /** Returns the files, the model's first. `alsoRead` are other files that must not be replaced. */
  write({ model, externalData }: SavedModel, alsoRead: readonly string[] = []): { path: string; bytes: number }[] {
    // The model comes last, so that it never names weights that aren't there yet.
    const contents = [
      ...Object.entries(externalData).map(([name, bytes]) => [beside(this.path, name), bytes] as const),
      [this.path, model] as const,
    ];
    const targets = contents.map(([path]) => path);
    refuseOverwriting(targets, alsoRead);
    this.#check(targets);
    writeFiles(new Map(contents.map(([path, bytes]) => [path, [bytes]])));
    return contents.map(([path, bytes]) => ({ path, bytes: bytes.length })).reverse();
  }

  #check(targets: readonly string[]): void {
    if (!this.#isInPlace) refuseOverwriting(targets, this.#sources);
    const existing = targets.find((target) => statOf(destinationOf(target))?.isFile());
    if (existing === undefined || this.#isForced) return;
    const state = this.#isInPlace ? 'is the input' : 'exists';
    fail('usage', `${existing} ${state}. Choose another --output, or replace it with --force.`);
  }
}
