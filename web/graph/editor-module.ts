// Compiles the editor: the second engine, which is the plain SIMD one with all that edits and saves models.
import { causedBy } from '../base/error.js';
import { host } from '../base/host.js';
import { buildOf, compileOnce, type EngineOptions, hasLabel } from '../engine/engine-module.js';
import { chooseThreads } from '../engine/threads.js';

// Bundlers copy a file that is named in exactly this form.
const url = () => new URL('../editor.wasm', import.meta.url);

/** 'tenrec/engine.wasm' is the editor, so a host that can't compile needs no other module. */
export async function compileEditor(options: EngineOptions): Promise<WebAssembly.Module> {
  const { module } = options;
  // These refuse what `load` would.
  chooseThreads(options);
  if (module !== undefined) buildOf(module);
  if (module && hasLabel(module, 'editor')) return module;

  const { readEmbeddedEngine, editorFromEmbedded } = host;
  const readEmbedded =
    readEmbeddedEngine && editorFromEmbedded && (() => editorFromEmbedded(readEmbeddedEngine(false)));
  return compileOnce({ name: 'editor', url, readEmbedded }).catch((error) => {
    const advice = module ? `option "module" can only run models, unlike 'tenrec/engine.wasm', and ` : '';
    throw causedBy(error, 'engine-failed', `${advice}the engine that edits (editor.wasm) could not be compiled`);
  });
}
