// Opens the model that a command names, to run it or to edit it.
import { normalize } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type LoadProgress, load, type Model, TenrecError } from 'tenrec';
import { externalFilesOf, Graph } from 'tenrec/graph';
import { placementSection, prepareBackend } from './backend.js';
import type { Arguments, Options } from './command.js';
import { fail, listNames } from './failure.js';
import { beside, statOf } from './files.js';
import { counted, formatBytes, formatTime } from './terminal/quantities.js';
import { withoutSecrets } from './terminal/secrets.js';
import type { Terminal } from './terminal/terminal.js';
import { bold, dim, type Line } from './terminal/text.js';

const mostThreads = 64;

export const dimOption: Options = {
  dim: { short: 'd', value: 'NAME=SIZE', help: 'Fix a symbolic dimension; can be repeated' },
};

export const threadsOption: Options = {
  threads: { value: 'COUNT', help: 'Threads to use (default: the cores, up to 4)' },
};

export const sourceOf = (args: Arguments) => args.operands[0] as string;
export const shownSourceOf = (args: Arguments) => withoutSecrets(sourceOf(args));
export const threadsOf = (args: Arguments) => args.count('threads', mostThreads);

export function dimsOf(args: Arguments): Record<string, number> {
  return Object.fromEntries(args.pairs('dim', /^\d{1,15}$/, 'batch=1').map(([name, size]) => [name, Number(size)]));
}

/** The model's file and then those of its external data, or none if it is not on this disk. */
export async function localFiles(source: string): Promise<string[]> {
  const path = /^file:/i.test(source) ? fileURLToPath(source) : source;
  if (!statOf(path)?.isFile()) return [];
  const data = (await externalFilesOf(source)).map((name) => beside(path, normalize(name)));
  return [path, ...data.filter((file) => statOf(file)?.isFile())];
}

function showDownload(terminal: Terminal, { loaded, total }: LoadProgress): void {
  if (loaded === total) terminal.progress('Preparing the model');
  else if (total) terminal.progress('Reading', loaded / total, `${formatBytes(loaded)} of ${formatBytes(total)}`);
  else terminal.progress('Reading', undefined, formatBytes(loaded));
}

function refuseUnknownDims(graph: Graph, given: readonly string[]): void {
  const symbols = graph.inputs.flatMap(({ dims }) => dims ?? []).filter((dim) => typeof dim === 'string');
  const names = [...new Set(symbols)].filter((name) => name !== '?');
  const unknown = given.find((name) => !names.includes(name));
  if (unknown) fail('usage', `no input has a dimension "${unknown}". Those with names are: ${listNames(names)}.`);
}

/** `bytes` counts the external data too. */
export async function openGraph(
  args: Arguments,
  terminal: Terminal,
  { source = sourceOf(args), mayLackDims = false } = {},
): Promise<{ graph: Graph; bytes: number }> {
  const sizes = dimsOf(args);
  let bytes = 0;
  terminal.progress('Reading');
  const graph = await Graph.load(source, {
    onProgress(progress) {
      bytes = progress.loaded;
      showDownload(terminal, progress);
    },
  });
  if (!mayLackDims) refuseUnknownDims(graph, Object.keys(sizes));
  try {
    if (args.has('dim')) graph.fixDims(sizes);
  } catch (error) {
    if (!(error instanceof TenrecError)) throw error;
    fail('invalid-input', `the model doesn't allow the sizes given with --dim: ${error.message}`);
  }
  return { graph, bytes };
}

export interface OpenModel {
  model: Model;
  /** What `--json` says of the load. */
  facts: { model: string; engine: Model['engine']; placement: Model['placement']; loadMilliseconds: number };
  heading: Line[];
}

export async function openModel(args: Arguments, terminal: Terminal): Promise<OpenModel> {
  const source = sourceOf(args);
  const { backend, lack } = await prepareBackend(args);
  const options = { dims: dimsOf(args), threads: threadsOf(args), backend };
  terminal.progress('Reading');
  const start = performance.now();
  const model = await load(source, { ...options, onProgress: (progress) => showDownload(terminal, progress) }).catch(
    async (error) => {
      // The graph can say better what is wrong with the sizes.
      if (args.has('dim') && error instanceof TenrecError && error.code.startsWith('invalid-'))
        await openGraph(args, terminal);
      throw error;
    },
  );
  const loadMilliseconds = performance.now() - start;
  const engine = { ...model.engine, ...(lack && { backendReason: lack }) };
  const build = engine.build === 'relaxed' ? 'relaxed SIMD' : 'SIMD';
  const gpu = engine.backend === 'webgpu' ? 'WebGPU · ' : '';
  const heading = [
    bold(shownSourceOf(args)),
    dim(`Loaded in ${formatTime(loadMilliseconds)} · ${gpu}${build} · ${counted(engine.threads, 'thread')}`),
    ...(engine.backendReason ? [dim(`On the CPU, since ${engine.backendReason}.`)] : []),
    ...placementSection(model),
  ];
  return {
    model,
    facts: { model: shownSourceOf(args), engine, placement: model.placement, loadMilliseconds },
    heading,
  };
}
