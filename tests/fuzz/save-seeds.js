// Usage: node tests/fuzz/save-seeds.js FOLDER onnx|flat
// Fills the folder with the models of that kind that the tests build, and with ONNX's test data or TFLite's cases if
// those can be had.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnnxTestData } from '../../scripts/lib/onnx-test-data.js';
import { root } from '../../scripts/lib/paths.js';
import { folderMadeBy } from '../../scripts/lib/python.js';
import { findCases } from '../support/case-finder.js';
import { saveSeed, seedOfCase } from './seeds.js';

const [folder, kind] = process.argv.slice(2);

const cases = kind === 'onnx' && findOnnxTestData().folder;
for (const testCase of cases ? findCases(cases) : []) saveSeed(folder, seedOfCase(testCase));

// A model for each of TFLite's operators.
const operators = kind === 'flat' && folderMadeBy('tflite_cases.py', ['operators'], 'litert', 'no LiteRT').folder;
for (const name of operators ? readdirSync(operators) : [])
  saveSeed(folder, readFileSync(join(operators, name, 'model.tflite')));

const suites = kind === 'onnx' ? ['ops', 'passes', 'onnx', 'fuzz'] : ['formats'];
for (const suite of suites.map((name) => join(root, 'tests', name))) {
  for (const file of readdirSync(suite, { recursive: true }).filter((name) => name.endsWith('.test.js'))) {
    spawnSync(process.execPath, ['--import', import.meta.resolve('./record-models.js'), join(suite, file)], {
      env: { ...process.env, TENREC_SEEDS: folder, TENREC_SEED_KIND: kind, RANDOM_GRAPHS: '50' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }
}
