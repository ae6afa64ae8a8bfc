// @ts-check
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installOnce, packTarballs, switchedToTenrec } from '../../tests/support/tarballs.js';

const name = '@huggingface/transformers';
const version = '4.3.2';

/** Installs transformers.js, switched to this build as docs/migrating.md says, until the process ends. */
export function installTransformers() {
  console.error(`Installing transformers.js ${version}.`);
  const project = mkdtempSync(join(tmpdir(), 'tenrec-bench-'));
  process.on('exit', () => rmSync(project, { recursive: true }));
  installOnce(project, switchedToTenrec({ private: true, dependencies: { [name]: version } }, packTarballs(project)));
  return join(project, 'node_modules', name, 'dist');
}
