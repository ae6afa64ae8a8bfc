import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root, sharedFolder } from '../../scripts/lib/paths.js';
import { findings } from '../fuzz/findings.js';
import { saveSeed, seedOfCase } from '../fuzz/seeds.js';
import { findCases } from '../support/case-finder.js';
import { needsShared } from '../support/shared-models.js';
import { runProgram, scratchFolder } from './programs.js';

async function replay(context, models, mutants) {
  const folder = scratchFolder(context);
  const current = join(folder, 'current');
  try {
    await runProgram('replay', [String(mutants), current, ...models.flatMap((bytes) => saveSeed(folder, bytes) ?? [])]);
  } catch (error) {
    const kept = join(root, 'build/failed.onnx');
    copyFileSync(current, kept);
    throw new Error(`${error.message}\nThe model is in ${kept}.`);
  }
}

test('what the fuzzers have found trips no sanitizer', (context) =>
  replay(
    context,
    findings.map(({ model }) => model),
    0,
  ));

test("mutants of ONNX's test models trip no sanitizer", needsShared, (context) =>
  replay(context, findCases(join(sharedFolder, 'onnx-tests')).map(seedOfCase), 2),
);
