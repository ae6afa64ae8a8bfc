// The manifest's scripts and files under npm itself, with a stand-in for the build.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/lib/paths.js';
import { temporaryFolder } from '../support/fixtures.js';

const { name, version, scripts, files } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

function run(cwd, program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  return stdout + stderr;
}

const freshClone = (t) =>
  temporaryFolder(t, {
    'package.json': JSON.stringify({ name, version, scripts, files }),
    '.gitignore': readFileSync(join(root, '.gitignore')),
    'scripts/build.js':
      "fs = require('node:fs'); fs.mkdirSync('dist', { recursive: true }); fs.writeFileSync('dist/built', '');",
  });

/** Asserts that the package arrives built, and returns what npm said. */
function install(t, specifier) {
  const project = temporaryFolder(t, { 'package.json': '{}' });
  const said = run(project, 'npm', 'install', '--offline', '--no-audit', '--no-fund', specifier);
  assert.ok(existsSync(join(project, 'node_modules', name, 'dist/built')));
  return said;
}

test('packing builds, and the tarball installs without a word about scripts', (t) => {
  const clone = freshClone(t);
  run(clone, 'npm', 'pack');
  assert.doesNotMatch(install(t, join(clone, `${name}-${version}.tgz`)), /script/i);
});

test('installing from a git URL builds', (t) => {
  const clone = freshClone(t);
  run(clone, 'git', 'init');
  run(clone, 'git', 'add', '.');
  run(
    clone,
    'git',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-gpg-sign',
    '-m',
    'All',
  );
  install(t, `git+${pathToFileURL(clone)}`);
});
