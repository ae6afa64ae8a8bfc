// Runs one random graph in every way that must agree.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'tenrec';
import { Graph } from 'tenrec/graph';
import { loadPeer, toPeerFeeds } from '../../bench/peer.js';
import { outputsMismatch } from '../support/compare.js';
import { buildModel } from '../support/model-builder.js';
import { RandomGraph } from '../support/random/graph.js';
import { moves } from '../support/random/moves.js';
import { checkUndisturbed, disturb } from './disturbances.js';

export const close = { rtol: 2e-4, atol: 1e-4, ofPeak: true };
const identical = { rtol: 0, atol: 0 };

/** One seed in so many gives a graph that is large enough for threads. */
const largeEvery = 100;

export function caseFor(seed) {
  const graph = new RandomGraph(seed, { isLarge: seed % largeEvery === 0 });
  const description = graph.grow(moves);
  const { feeds, feedbacks, runs, isLarge } = graph;
  // After all runs some come again: those from a clone of the state, or any, whose plans may have been replaced.
  const fork = graph.below(runs.length);
  const again = feedbacks.length > 0 ? runs.slice(fork, fork + 3) : graph.shuffled(runs).slice(0, 1 + runs.length / 3);
  const [bytes, relaxed] = [buildModel(description), graph.chance(0.5)];
  const disturbed = feedbacks.length > 0 ? [] : disturb(graph, feeds[0]);
  // Either one output alone, or every value that a node of the main graph lists.
  const { outputs, nodes } = description;
  const chosen = graph.chance(0.5) ? [graph.pick(outputs)] : nodes.flatMap((node) => node.outputs);
  return {
    bytes,
    inputs: Object.keys(description.inputs),
    outputs,
    chosen,
    feeds,
    disturbed,
    feedbacks,
    runs,
    again,
    isLarge,
    relaxed,
  };
}

async function withModel(bytes, options, use) {
  const model = await load(bytes, { threads: 1, ...options });
  try {
    return await use(model);
  } finally {
    model.dispose();
  }
}

/** The results of each run, with the state fed back by hand. That also completes the case's feeds. */
export function runByHand(model, { feeds, feedbacks }) {
  return feeds.map((given, run) => {
    const results = model.runSync(given);
    for (const [output, input] of run + 1 < feeds.length ? feedbacks : []) feeds[run + 1][input] = results[output];
    return results;
  });
}

/** The results of all runs, and then of those that come again. */
const runStateless = (model, { feeds, runs, again }) => [...runs, ...again].map((run) => model.runSync(feeds[run]));

/** The same, with the state kept in the engine. It is taken now from the results, and now from `read`. */
function runWithState(model, { feeds, feedbacks, outputs, runs, again }) {
  const isState = ([name]) => feedbacks.some(([, input]) => input === name);
  const only = (run, isWanted) => Object.fromEntries(Object.entries(feeds[run]).filter(isWanted));
  const advance = (state, run) => {
    const given = only(run, (entry) => !isState(entry));
    if (run % 3 === 1) return model.runSync(given, { state, outputs });
    const results = model.runSync(given, { state });
    const kept = state.read();
    return { ...results, ...Object.fromEntries(feedbacks.map(([output, input]) => [output, kept[input]])) };
  };
  const stream = model.createState(only(0, isState));
  let clone;
  const results = runs.map((run) => {
    if (run === again[0]) clone = stream.clone();
    return advance(stream, run);
  });
  return [...results, ...again.map((run) => advance(clone, run))];
}

export function compare(what, actual, expected, tolerance) {
  for (const [index, results] of actual.entries()) {
    const mismatch = outputsMismatch(results, expected[index], tolerance);
    if (mismatch) throw new Error(`${what}, in run ${index}: ${mismatch}`);
  }
}

/** The results of all runs, and then of the disturbed feeds. Nothing if the peer refuses the graph, as it does some with empty tensors. */
async function runPeer({ bytes, feeds, disturbed }) {
  let peer;
  try {
    peer = await loadPeer(bytes, 1, { graphOptimizationLevel: 'disabled', logSeverityLevel: 4 });
    const results = [];
    for (const given of [...feeds, ...disturbed])
      results.push(await peer.run(toPeerFeeds(given), { logSeverityLevel: 4 }));
    return results;
  } catch {
    return undefined;
  } finally {
    await peer?.release();
  }
}

/** A result must not depend on which others are asked for. */
async function checkChosenOutputs({ bytes, chosen, feeds, relaxed }, expected) {
  const results = await withModel(bytes, { outputs: chosen, relaxed }, (model) => model.runSync(feeds[0]));
  const common = Object.entries(expected).filter(([name]) => chosen.includes(name));
  compare(`with the outputs ${chosen}`, [results], [Object.fromEntries(common)], close);
}

/** Calls `check`, and again with the workers if that starts any. Resolves to whether it did. */
async function checkWithWorkers(check) {
  const arrivals = [];
  const note = (worker) => {
    worker.ref();
    arrivals.push(once(worker, 'online'));
  };
  process.on('worker', note);
  try {
    check();
    await sleep(0);
  } finally {
    process.off('worker', note);
  }
  if (arrivals.length === 0) return false;
  await Promise.all(arrivals);
  // A worker doesn't tell when it has entered the pool.
  for (const pause of [10, 30]) await sleep(pause).then(check);
  return true;
}

const stepsOf = async (model, feeds) => (await model.profile(feeds)).map(({ op }) => op);

/** Says which operators the passes made more of, and which fewer. */
function changes(before, after) {
  const surplus = (op) => after.filter((step) => step === op).length - before.filter((step) => step === op).length;
  const changed = [...new Set([...before, ...after])].filter((op) => surplus(op) !== 0);
  return changed.map((op) => `${surplus(op) > 0 ? 'made' : 'removed'} ${op}`);
}

async function checkCase(test) {
  const { bytes, feeds, disturbed, feedbacks, again, relaxed } = test;
  const hasState = feedbacks.length > 0;
  const state = Object.fromEntries(feedbacks);
  const run = (model) => (hasState ? runWithState : runStateless)(model, test);
  const withSteps = (play) => async (model) => [
    play(model, test),
    await stepsOf(model, feeds[0]),
    disturbed.map((given) => model.runSync(given)),
  ];
  const withRepeats = (results) => [...results, ...again.map((index) => results[index])];

  // Loading is most of the cost, so one comparison covers both the passes and the builds, which change sides by seed.
  const [imported, before, importedDisturbed] = await withModel(
    bytes,
    { optimize: false, relaxed: !relaxed },
    withSteps(runByHand),
  );
  const [optimized, after, optimizedDisturbed] = await withModel(bytes, { state, relaxed }, withSteps(run));
  compare(`optimised with relaxed: ${relaxed} against as imported`, optimized, withRepeats(imported), close);
  compare('a run against its repetition', optimized, withRepeats(optimized.slice(0, feeds.length)), identical);
  await checkChosenOutputs(test, imported[0]);
  const peer = await runPeer(test);
  let isLocal = false;
  if (peer) {
    compare('as imported against onnxruntime-web', imported, peer, close);
    compare('optimised against onnxruntime-web', optimized, withRepeats(peer.slice(0, feeds.length)), close);
    const reference = { calm: peer[0], disturbed: peer.slice(feeds.length) };
    checkUndisturbed('as imported', importedDisturbed, reference, close);
    isLocal = checkUndisturbed('optimised', optimizedDisturbed, reference, close);
  }
  const checkThreads = (model) =>
    checkWithWorkers(() => compare('threads against one', run(model), optimized, identical));
  const hasWorkers = test.isLarge && (await withModel(bytes, { state, relaxed, threads: 3 }, checkThreads));

  const shapes = new Set(feeds.map((given) => JSON.stringify(Object.values(given).map(({ dims }) => dims))));
  const features = {
    'compared with onnxruntime-web': peer,
    'run with workers': hasWorkers,
    'with state': hasState,
    'with outliers that reach some results': isLocal,
    'with more than eight shapes': shapes.size > 8,
    'with an empty result': imported.some((results) => Object.values(results).some(({ dims }) => dims.includes(0))),
  };
  const textures = new Set(feeds.flatMap((given) => Object.values(given).flatMap(({ texture }) => texture ?? [])));
  return [
    ...Object.keys(features).filter((name) => features[name]),
    ...[...textures].map((name) => `fed ${name}`),
    ...changes(before, after),
  ];
}

export async function describe({ bytes, feeds }) {
  const shapesOf = (given) => Object.entries(given).map(([name, { dims }]) => `${name} [${dims}]`);
  const text = await Graph.load(bytes).then(String, (error) => `The graph can't be read: ${error.message}`);
  return [text, ...feeds.map((given, run) => `run ${run}: ${shapesOf(given).join(', ')}`)].join('\n');
}

/** Checks the graphs of some seeds. Resolves to how many had each feature, and tells `onFailure` of each that fails. */
export async function checkSeeds(first, count, onFailure) {
  const tally = {};
  for (let seed = first; seed < first + count; seed++) {
    const test = caseFor(seed);
    try {
      for (const feature of await checkCase(test)) tally[feature] = (tally[feature] ?? 0) + 1;
    } catch (error) {
      onFailure(`seed ${seed}: ${error.message}\n${await describe(test)}`);
    }
  }
  return tally;
}
