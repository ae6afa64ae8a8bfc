import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/paths.js';
import { channelsLast, convolutions, everyPart } from '../formats/ort/models.js';
import { findings } from '../fuzz/findings.js';
import { saveSeed, seedOfCase } from '../fuzz/seeds.js';
import { tfliteCases } from '../support/hub.js';
import { onnxCases } from '../support/onnx-cases.js';
import { buildOrt } from '../support/ort-builder.js';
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

test('mutants of .ort files trip no sanitizer', (context) => {
  const blocked = [8, 16].map((block) => convolutions({ block, channels: [3, 20, 5] }).inBlocks);
  return replay(context, [everyPart, channelsLast, ...blocked].map(buildOrt), 100);
});

test('mutants of TFLite files trip no sanitizer', async (context) => {
  const files = tfliteCases(context, 'operators')?.map(({ folder }) => readFileSync(join(folder, 'model.tflite')));
  if (files) await replay(context, files, 4);
});

test("mutants of ONNX's test models trip no sanitizer", async (context) => {
  const cases = onnxCases(context);
  if (cases) await replay(context, cases.map(seedOfCase), 2);
});
