// Picks the back end, and shows where the steps run.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BackendName, Feeds, Model, Results } from 'tenrec';
import type { Arguments, Options } from './command.js';
import { fail, reasonOf } from './failure.js';
import { counted, formatCount } from './terminal/quantities.js';
import { bold, dim, type Line, shorten, table } from './terminal/text.js';

const backends = ['cpu', 'webgpu', 'auto'] as const;
const shownRows = 10;

export const backendOption: Options = {
  backend: { value: 'NAME', help: 'cpu (default), webgpu or auto. WebGPU needs the package "webgpu"' },
};

/** The project's copy comes first, since npx may have put Tenrec elsewhere. */
function findDawn(): string | undefined {
  for (const from of [resolve('index.js'), import.meta.url]) {
    try {
      return pathToFileURL(createRequire(from).resolve('webgpu')).href;
    } catch {}
  }
  return undefined;
}

/** Sets `navigator.gpu`, or says why it can't. */
async function provideWebGpu(): Promise<string | undefined> {
  if (globalThis.navigator?.gpu) return undefined;
  const url = findDawn();
  if (!url) return 'the package "webgpu", which gives Node.js WebGPU, is missing. Run "npm install webgpu"';
  try {
    const gpu = (await import(url)).create([]);
    globalThis.navigator ??= {} as Navigator;
    Object.defineProperty(navigator, 'gpu', { value: gpu, configurable: true });
    return undefined;
  } catch (error) {
    return `the package "webgpu" could not be loaded: ${reasonOf(error)}`;
  }
}

/** The option for `load`. With 'auto', `lack` says why there will be no WebGPU. */
export async function prepareBackend(args: Arguments): Promise<{ backend: BackendName | 'auto'; lack?: string }> {
  const given = args.text('backend') ?? 'cpu';
  const backend =
    backends.find((name) => name === given) ?? args.refuse(`--backend needs cpu, webgpu or auto, and not "${given}"`);
  const lack = backend === 'cpu' ? undefined : await provideWebGpu();
  if (lack && backend === 'webgpu') fail('unsupported', `${lack}.`);
  return { backend, lack };
}

/** Nothing for a model on the CPU. Steps with the same operator and reason share a row. */
export function placementSection({ engine, placement: { gpu, cpu, onCpu } }: Model): Line[] {
  if (engine.backend === 'cpu') return [];
  const groups = new Map<string, (typeof onCpu)[number] & { count: number }>();
  for (const step of onCpu) {
    const key = JSON.stringify([step.op, step.reason]);
    const group = groups.get(key) ?? { ...step, count: 0 };
    groups.set(key, { ...group, count: group.count + 1 });
  }
  const rows = [...groups.values()]
    .sort((a, b) => b.count - a.count)
    .map(({ op, count, reason, node }): Line[] => [op, dim(`×${count}`), reason, dim(shorten(node, 32))]);
  const rest = rows.length - shownRows;
  return [
    '',
    [bold('Placement'), ` ${counted(gpu, 'step')} on the GPU, and ${formatCount(cpu)} on the CPU`],
    ...table(rows.slice(0, shownRows), 'lr'),
    ...(rest > 0 ? [dim(`  and ${rest} more, which --json lists`)] : []),
  ];
}

/** On the CPU the run is made in one piece, so that its time has no turn of the event loop in it. */
export const runnerOf = <Values = Results>(model: Model): ((feeds: Feeds) => Values | Promise<Values>) =>
  model.engine.backend === 'cpu' ? (feeds) => model.runSync<Values>(feeds) : (feeds) => model.run<Values>(feeds);
