// Serves a bundler that ignores `new URL(file, import.meta.url)`, as esbuild does, and so leaves the engines and the
// workers' scripts behind. They then come from JavaScript modules, which every bundler follows.
import { host } from '../base/host.js';

/**
 * Where the bundler has put an engine, if it took the files along. It then rewrites the first of these expressions, and
 * none knows the second.
 */
export function copiedEngine(): string | undefined {
  try {
    const { href } = new URL('../engine-simd.wasm', import.meta.url);
    return href === Reflect.construct(URL, ['../engine-simd.wasm', import.meta.url]).href ? undefined : href;
  } catch {
    // The bundle is not a module.
    return undefined;
  }
}

export async function unpack(packed: string): Promise<Uint8Array<ArrayBuffer>> {
  const text = atob(packed);
  const gzipped = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) gzipped[index] = text.charCodeAt(index);
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function readEngine(shared: boolean): Promise<Uint8Array<ArrayBuffer>> {
  const { packed, unshared } = await import('./embedded-engine.js');
  const bytes = await unpack(packed);
  if (shared) return bytes;
  bytes[unshared.offset] = unshared.byte;
  return bytes.subarray(0, unshared.length);
}

/** The script of a model's worker, with the GPU's code or without, starts with `shared`. */
export function useEmbeddedFiles(
  { pool, shared, model }: Record<'pool' | 'shared' | 'model', string>,
  importGpu: () => Promise<{ script: string }>,
): void {
  host.readEmbeddedEngine = readEngine;
  host.workerScripts = { pool, model: shared + model };
  host.readGpuScript = async () => shared + (await importGpu()).script;
}
