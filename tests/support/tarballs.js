// The packages as they are published, and the switch to them as it is documented.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/lib/paths.js';

/** Packs dist/ as it is into `folder`, and returns each package's `file:` specifier by its name. */
export function packTarballs(folder) {
  const args = ['pack', '.', './packages/tenrec-ort', '--ignore-scripts', '--json', '--pack-destination', folder];
  const packed = JSON.parse(execFileSync('npm', args, { cwd: root, encoding: 'utf8' }));
  return Object.fromEntries(packed.map(({ name, filename }) => [name, `file:${join(folder, filename)}`]));
}

/** Adds to a package.json what docs/migrating.md says to, with the tarballs in place of the registry's packages. */
export function switchedToTenrec(manifest, tarballs) {
  const [, documented] = /```json\n(.*?)```/s.exec(readFileSync(join(root, 'docs/migrating.md'), 'utf8'));
  const { version } = JSON.parse(readFileSync(join(root, 'packages/tenrec-ort/package.json'), 'utf8'));
  const toTarball = (_, value) => (value === `npm:tenrec-ort@^${version}` ? tarballs['tenrec-ort'] : value);
  const { dependencies, overrides } = JSON.parse(documented, toTarball);
  return {
    ...manifest,
    dependencies: { ...manifest.dependencies, ...dependencies },
    overrides: { ...overrides, tenrec: tarballs.tenrec },
  };
}

/** Makes `folder` a project with this package.json, and installs it unless that has been done. */
export function installOnce(folder, manifest) {
  const installed = join(folder, 'node_modules/.manifest.json');
  const text = JSON.stringify(manifest);
  if (existsSync(installed) && readFileSync(installed, 'utf8') === text) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), text);
  execFileSync('npm', ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'], { cwd: folder });
  writeFileSync(installed, text);
}
