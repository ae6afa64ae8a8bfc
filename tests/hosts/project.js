// Installs the tarball into a copy of app/, in a folder below the cached bundlers and hosts, where it finds them.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { load, tensor } from 'tenrec';
import { cacheFolder } from '../../scripts/lib/paths.js';
import { heavyModel } from '../support/heavy-model.js';
import { buildModel, node } from '../support/model-builder.js';
import { onnxToOrt } from '../support/ort-builder.js';
import { startProgram } from '../support/programs.js';
import { installOnce, packTarballs } from '../support/tarballs.js';
import { toyDecoder, toyGreedy } from '../support/toy-decoders.js';
import { dims, runModel } from './app/run-model.js';

const tools = {
  '@arethetypeswrong/cli': '0.18.5',
  bun: '1.5.0',
  deno: '2.9.6',
  esbuild: '0.28.2',
  next: '16.5.3',
  publint: '0.3.25',
  react: '19.3.1',
  'react-dom': '19.3.1',
  vite: '8.4.5',
  'vite-7': 'npm:vite@7.3.8',
  webpack: '5.114.2',
  workerd: '1.20261211.1',
};

/** A software adapter takes seconds to compile a larger one. */
const lightModel = buildModel({ inputs: { x: ['float32', dims] }, nodes: [node('Abs', 'x', 'd')], outputs: ['d'] });

const toolFolder = join(cacheFolder, 'hosts');

const env = {
  ...process.env,
  DENO_DIR: join(toolFolder, 'deno'),
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  NO_COLOR: '1',
};

/** The path of a file of one of the tools. */
export const tool = (path) => join(toolFolder, 'node_modules', path);

/** Returns `{ folder, tarballs, run, start }` for a project that goes when the test ends. */
export function createProject(t) {
  installOnce(toolFolder, { private: true, type: 'module', dependencies: tools });
  const folder = mkdtempSync(join(toolFolder, 'project-'));
  t.after(() => rmSync(folder, { recursive: true, maxRetries: 5 }));
  cpSync(new URL('app', import.meta.url), folder, { recursive: true });
  mkdirSync(join(folder, 'public'));
  writeFileSync(join(folder, 'public/model.onnx'), heavyModel);
  writeFileSync(join(folder, 'public/model.ort'), onnxToOrt(heavyModel));
  writeFileSync(join(folder, 'public/light.onnx'), lightModel);
  writeFileSync(join(folder, 'public/decoder.onnx'), toyDecoder());
  const tarballs = packTarballs(folder);
  const manifest = { private: true, type: 'module', dependencies: { tenrec: tarballs.tenrec } };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  execFileSync('npm', ['install', '--ignore-scripts', '--offline', '--no-audit', '--no-package-lock'], { cwd: folder });
  return {
    folder,
    tarballs,
    /** Resolves to `{ stdout, stderr }`. */
    run: (program, ...args) =>
      promisify(execFile)(program, args, { cwd: folder, env, timeout: 180_000 }).catch((error) => {
        throw new Error(`${error.message}\n${error.stdout}`);
      }),
    start: (t, command) => startProgram(t, command, { cwd: folder, env }),
  };
}

const expected = await runModel({ load, tensor }, heavyModel, { threads: 1 });

/** Asserts that a host's summary has the values that this process computes, and the given facts about its engine. */
export function assertRan(summary, engine = {}) {
  assert.ok(summary?.values, JSON.stringify(summary));
  const { values } = expected;
  const largest = Math.max(...values.map(Math.abs));
  assert.equal(summary.values.length, values.length);
  // The builds round differently.
  values.forEach((value, index) => {
    assert.ok(Math.abs(summary.values[index] - value) < 1e-4 * largest, `${summary.values} is not ${values}`);
  });
  for (const [name, value] of Object.entries(engine))
    assert.equal(summary[name], value, `${name} of ${JSON.stringify(summary)}`);
}

const expectedOfLight = await runModel({ load, tensor }, lightModel, { threads: 1 });

/** Asserts that `run` gives the light model's values from the GPU. */
export async function assertRunsOnGpu(run, options) {
  const onGpu = { file: '/light.onnx', backend: 'webgpu', threads: 1, gpuTuning: { isEager: true } };
  const { values, backend, gpuSteps } = await run({ ...onGpu, ...options });
  assert.deepEqual([values, backend, gpuSteps], [expectedOfLight.values, 'webgpu', 1]);
}

export const assertGenerated = ({ tokens }) => assert.deepEqual(tokens, toyGreedy([1], 5));
