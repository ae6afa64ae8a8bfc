// Usage: node tests/fuzz/save-seeds.js FOLDER
// Fills the folder with the models that the tests build, and with those of ONNX's test data if that can be had.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { root } from '../../scripts/lib/paths.js';
import { findCases } from '../support/case-finder.js';
import { saveSeed, seedOfCase } from './seeds.js';

const [folder] = process.argv.slice(2);

const cases = findOnnxTestData().folder;
for (const testCase of cases ? findCases(cases) : []) saveSeed(folder, seedOfCase(testCase));

for (const suite of ['ops', 'passes', 'onnx', 'fuzz'].map((name) => join(root, 'tests', name))) {
  for (const file of readdirSync(suite).filter((name) => name.endsWith('.test.js'))) {
    spawnSync(process.execPath, ['--import', import.meta.resolve('./record-models.js'), join(suite, file)], {
      env: { ...process.env, TENREC_SEEDS: folder, RANDOM_GRAPHS: '50' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }
}
