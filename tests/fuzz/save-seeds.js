// Usage: node tests/fuzz/save-seeds.js FOLDER onnx|flat
// Fills the folder with the models of that kind that the tests build, and with ONNX's test data if that can be had.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { root } from '../../scripts/lib/paths.js';
import { findCases } from '../support/case-finder.js';
import { saveSeed, seedOfCase } from './seeds.js';

const [folder, kind] = process.argv.slice(2);

const cases = kind === 'onnx' && findOnnxTestData().folder;
for (const testCase of cases ? findCases(cases) : []) saveSeed(folder, seedOfCase(testCase));

const suites = kind === 'onnx' ? ['ops', 'passes', 'onnx', 'fuzz'] : ['formats'];
for (const suite of suites.map((name) => join(root, 'tests', name))) {
  for (const file of readdirSync(suite, { recursive: true }).filter((name) => name.endsWith('.test.js'))) {
    spawnSync(process.execPath, ['--import', import.meta.resolve('./record-models.js'), join(suite, file)], {
      env: { ...process.env, TENREC_SEEDS: folder, TENREC_SEED_KIND: kind, RANDOM_GRAPHS: '50' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }
}
