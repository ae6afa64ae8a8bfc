// The second part of `npm run conformance`: saves each case and each real model, and checks and runs what was saved.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { main, ScriptError } from '../../scripts/lib/commands.js';
import { runPython, wasUnavailable } from '../../scripts/lib/python.js';
import { skip } from '../../scripts/lib/skips.js';
import { findCases } from '../support/case-finder.js';
import { readCase } from '../support/case-reader.js';
import { outputsMismatch } from '../support/compare.js';
import { runOnPeer } from '../support/peer.js';
import { needsShared, sharedModels } from '../support/shared-models.js';
import { isLeftOut } from './left-out.js';
import { attributeMismatch, canRebuild, rebuild } from './rebuild.js';

/** A file may have a branch that can't work for its shapes, but `add` refuses such a node. */
const hasBranchForOtherRank = /^test_affine_grid_3d.*_expanded$/;

const scratch = mkdtempSync(join(tmpdir(), 'tenrec-saved-'));
const pairs = [];
const failures = [];
const counts = new Map();

async function check(kind, { name }, findFailure) {
  counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const failure = await findFailure().catch(String);
  if (failure) failures.push(`${name} (${kind}): ${failure}`);
}

/** Leaves the files for onnx.checker, and returns the model's path. */
function store(kind, testCase, { model, externalData = {} }) {
  const folder = join(scratch, `${pairs.length} ${testCase.name} (${kind})`);
  mkdirSync(folder);
  for (const [name, bytes] of Object.entries({ ...externalData, 'model.onnx': model }))
    writeFileSync(join(folder, name), bytes);
  pairs.push([join(testCase.folder, 'model.onnx'), join(folder, 'model.onnx')]);
  return pairs.at(-1)[1];
}

async function tenrecMismatch(source, dataSets, tolerance) {
  const model = await load(source);
  try {
    for (const { feeds, expected } of dataSets) {
      const mismatch = outputsMismatch(await model.run(feeds), expected, tolerance);
      if (mismatch) return `output ${mismatch}`;
    }
    return undefined;
  } finally {
    model.dispose();
  }
}

async function peerOutputs({ model, externalData = {} }, feeds) {
  const files = Object.entries(externalData).map(([path, data]) => ({ path, data }));
  const outputs = Object.entries(await runOnPeer(model, feeds, { externalData: files }));
  const bitsOf = (data) => new Uint16Array(data.buffer, data.byteOffset, data.length);
  return Object.fromEntries(
    outputs.map(([name, { type, dims, data }]) => [
      name,
      { type, dims, data: type === 'float16' ? bitsOf(data) : data },
    ]),
  );
}

async function checkCase(testCase) {
  const { modelBytes, dataSets } = await readCase(testCase);
  const graph = await Graph.load(`${testCase.folder}/model.onnx`);
  await check('saved', testCase, async () =>
    tenrecMismatch(store('saved', testCase, { model: graph.toOnnx() }), dataSets, testCase.tolerance),
  );
  if (canRebuild(modelBytes) && !hasBranchForOtherRank.test(testCase.name)) {
    await check('rebuilt', testCase, async () => attributeMismatch(await rebuild(graph, modelBytes), modelBytes));
  }
  graph.dispose();
}

/** onnxruntime-web is held to what it gives for the original, which isn't always within the tolerance. */
async function checkRealModel(testCase) {
  const { modelBytes, dataSets } = await readCase(testCase);
  const { feeds } = dataSets[0];
  const expected = await peerOutputs({ model: modelBytes }, feeds);
  const graph = await Graph.load(`${testCase.folder}/model.onnx`);
  const checkFiles = (kind, files, tolerance) =>
    check(kind, testCase, async () => {
      const onPeer = outputsMismatch(await peerOutputs(files, feeds), expected, tolerance);
      if (onPeer) return `on onnxruntime-web, output ${onPeer}`;
      return tenrecMismatch(store(kind, testCase, files), dataSets, testCase.tolerance);
    });
  await checkFiles('real', { model: graph.toOnnx() }, { rtol: 0, atol: 0 });
  graph.optimize();
  graph.verify();
  await checkFiles(
    'optimised, with external data',
    graph.toOnnx({ externalData: 'model.onnx_data' }),
    testCase.tolerance,
  );
  graph.dispose();

  const raised = await Graph.load(`${testCase.folder}/model.onnx`);
  raised.convertOpset(21);
  await checkFiles('raised', { model: raised.toOnnx() }, testCase.tolerance);
  // onnxruntime-web refuses the newest opset.
  raised.convertOpset(27);
  raised.verify();
  await check('raised to the newest opset', testCase, () =>
    tenrecMismatch(raised.toOnnx(), dataSets, testCase.tolerance),
  );
  raised.dispose();
}

await main(async () => {
  // Graphs share an instance of the engine for as long as one of them lives.
  const keeper = await Graph.create();
  try {
    for (const testCase of findCases(process.argv[2])) if (!isLeftOut(testCase)) await checkCase(testCase);
    if (needsShared.skip) skip(`saving the real models: ${needsShared.skip}.`);
    else for (const testCase of sharedModels()) await checkRealModel(testCase);

    writeFileSync(join(scratch, 'pairs.json'), JSON.stringify(pairs));
    const checker = runPython('check_saved.py', [join(scratch, 'pairs.json')]);
    if (wasUnavailable(checker)) skip("checking the saved files: onnx can't be installed.");
    else if (checker.status !== 0) throw new ScriptError('onnx.checker could not be run.');
    else failures.push(...checker.stdout.split('\n').filter(Boolean));
  } finally {
    keeper.dispose();
    rmSync(scratch, { recursive: true });
  }
  for (const failure of failures) console.log(`FAIL ${failure}`);
  console.log(`Round trips: ${[...counts].map(([kind, count]) => `${count} ${kind}`).join('; ')}.`);
  if (failures.length > 0) throw new ScriptError(`Failures: ${failures.length}.`);
});
