import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { temporaryFolder } from '../support/fixtures.js';

/** Records each package as conda does, and then fails if a file `broken` is there. */
const fakeConda = `#!${process.execPath}
  const fs = require('node:fs');
  const args = process.argv.slice(2);
  const records = args[args.indexOf('--prefix') + 1] + '/conda-meta';
  fs.appendFileSync(__dirname + '/calls', args[0] + ' ');
  fs.mkdirSync(records, { recursive: true });
  for (const name of args.slice(args.indexOf('conda-forge') + 1)) {
    fs.writeFileSync(records + '/' + name.replace('=', '-') + '-0.json', '');
  }
  process.exitCode = fs.existsSync(__dirname + '/broken') ? 1 : 0;`;

/** A machine whose PATH has only these programs, and whose cache is empty. */
function machine(t, programs) {
  const folder = temporaryFolder(t, programs);
  for (const name of Object.keys(programs)) chmodSync(join(folder, name), 0o755);
  const script = `
    import { wasmToolchain } from '${new URL('../../scripts/lib/toolchain.js', import.meta.url)}';
    console.log((await wasmToolchain()).PATH);`;
  const options = { env: { PATH: folder, TENREC_CACHE: join(folder, 'cache') }, encoding: 'utf8' };
  return {
    folder,
    findToolchain: () => spawnSync(process.execPath, ['--input-type=module', '--eval', script], options),
    calls: () => readFileSync(join(folder, 'calls'), 'utf8'),
  };
}

const prints = (text) => `#!/bin/sh\necho "${text}"`;
const emscripten = (version, binaryen) => ({
  emcc: prints(version),
  'em-config': prints('$PATH'),
  'bin/wasm-opt': prints(`wasm-opt version ${binaryen}`),
  cmake: '',
  ninja: '',
});

test('with no toolchain and no conda, the message says what to install', (t) => {
  assert.match(machine(t, {}).findToolchain().stderr, /micromamba, mamba or conda.*\n.*Emscripten 4\.0\.9/);
});

test('a suitable Emscripten on PATH is used as it is', (t) => {
  const { folder, findToolchain } = machine(t, emscripten('4.0.10', 123));
  assert.equal(findToolchain().stdout, `${folder}\n`);
});

test('an old Emscripten or Binaryen on PATH is passed over', (t) => {
  for (const programs of [emscripten('3.1.6', 123), emscripten('4.0.9', 117)]) {
    assert.match(machine(t, { ...programs, conda: fakeConda }).findToolchain().stdout, /cache\/llvm\/bin/);
  }
});

test('the toolchain is installed once', (t) => {
  const { findToolchain, calls } = machine(t, { micromamba: fakeConda });
  assert.equal(findToolchain().status, 0);
  assert.equal(findToolchain().status, 0);
  assert.equal(calls(), 'create create ');
});

test('an install that did not finish is made afresh', (t) => {
  const { folder, findToolchain, calls } = machine(t, { micromamba: fakeConda, broken: '' });
  assert.equal(findToolchain().status, 1);
  const leftover = join(folder, 'cache/llvm/leftover');
  writeFileSync(leftover, '');
  rmSync(join(folder, 'broken'));
  assert.equal(findToolchain().status, 0);
  assert.equal(calls(), 'create create create ');
  assert.ok(!existsSync(leftover));
});
