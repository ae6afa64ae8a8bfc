// Where the engine is embedded, so is the editor. A bundle that isn't split holds both, so it comes as a patch.
import { host } from '../base/host.js';
import { unpack } from './fallback.js';
import { applyPatch } from './patch.js';

host.editorFromEmbedded = async (engine) => {
  const [base, { patch, news }] = await Promise.all([engine, import('./embedded-editor.js')]);
  return applyPatch(base, patch, await unpack(news));
};
