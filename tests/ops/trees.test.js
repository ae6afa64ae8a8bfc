import assert from 'node:assert/strict';
import { test } from 'node:test';
import { load } from 'tenrec';
import { tenrecError } from '../support/fixtures.js';
import { applyMl, checkMl } from '../support/ml.js';
import { buildModel, float, node } from '../support/model-builder.js';
import { noise } from '../support/tensors.js';
import { f32, f64, i64, string, u8 } from '../support/typed-values.js';

const column = (values, typed = f32) => typed(values, [values.length, 1]);
const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/** One split of feature 0 at 0, whose leaves vote for target 0. */
const stump = (prefix, weights, changes = {}) => ({
  nodes_treeids: [0, 0, 0],
  nodes_nodeids: [0, 1, 2],
  nodes_featureids: [0, 0, 0],
  nodes_modes: ['BRANCH_LEQ', 'LEAF', 'LEAF'],
  nodes_values: float([0, 0, 0]),
  nodes_truenodeids: [1, 0, 0],
  nodes_falsenodeids: [2, 0, 0],
  [`${prefix}_treeids`]: [0, 0],
  [`${prefix}_nodeids`]: [1, 2],
  [`${prefix}_ids`]: [0, 0],
  [`${prefix}_weights`]: float(weights),
  ...changes,
});

const comparisons = {
  BRANCH_LEQ: (a, b) => a <= b,
  BRANCH_LT: (a, b) => a < b,
  BRANCH_GTE: (a, b) => a >= b,
  BRANCH_GT: (a, b) => a > b,
  BRANCH_EQ: (a, b) => a === b,
  BRANCH_NEQ: (a, b) => a !== b,
};
const edges = [-Infinity, -1, -0, 0, 2 ** -149, 1, Infinity, NaN];

/**
 * Random trees over three features, with every mode and awkward thresholds, and a plain walk through them. An oblivious
 * tree makes one test at each depth. `change` may alter the nodes, which it gets with each root before its tree.
 */
function randomForest(treeCount, targets, { isOblivious = false, change = (nodes) => nodes.reverse() } = {}) {
  const numbers = noise([100_000 + 100 * treeCount], treeCount).data.values();
  const pick = (items) => items[Math.floor(((numbers.next().value + 1) / 2) * items.length)];
  const nodes = [];
  const grow = (tree, depth) => {
    const made = { tree, id: nodes.length * 3, mode: 'LEAF', feature: pick([0, 1, 2]), value: pick(edges) };
    nodes.push(Object.assign(made, { nanPasses: pick([0, 1]), target: pick(targets), weight: pick([-3, 0, 1, 2, 7]) }));
    if (pick([0, 1, 2, 3, 4, 5]) < depth) return made;
    const mode = pick(Object.keys(comparisons));
    return Object.assign(made, { mode, passed: grow(tree, depth + 1), failed: grow(tree, depth + 1) });
  };
  const growOblivious = (tree, [test, ...later], first = nodes.length) => {
    const made = { tree, id: nodes.length - first, mode: 'LEAF', feature: 0, value: 0, nanPasses: 0, ...test };
    nodes.push(Object.assign(made, { target: pick(targets), weight: pick([-3, 0, 1, 2, 7]) }));
    return test
      ? Object.assign(made, { passed: growOblivious(tree, later, first), failed: growOblivious(tree, later, first) })
      : made;
  };
  const modes = Object.keys(comparisons).slice(0, 4);
  const anyTest = () => ({
    mode: pick(modes),
    feature: pick([0, 1, 2]),
    value: pick(edges.slice(0, -1)),
    nanPasses: pick([0, 1]),
  });
  const roots = Array.from({ length: treeCount }, (_, tree) =>
    isOblivious ? growOblivious(tree, Array.from({ length: (tree + 3) % 6 }, anyTest)) : grow(tree, tree % 3),
  );
  const leafOf = (at, row) => {
    if (at.mode === 'LEAF') return at;
    const passes = comparisons[at.mode](row[at.feature], at.value) || (at.nanPasses && Number.isNaN(row[at.feature]));
    return leafOf(passes ? at.passed : at.failed, row);
  };
  change(nodes);
  const leaves = nodes.filter(({ mode }) => mode === 'LEAF');
  return {
    rows: (count) => Array.from({ length: count }, () => [pick(edges), pick(edges), pick(edges)]),
    leavesOf: (row) => roots.map((root) => leafOf(root, row)),
    attributes: {
      n_targets: targets.length,
      nodes_treeids: nodes.map(({ tree }) => tree),
      nodes_nodeids: nodes.map(({ id }) => id),
      nodes_featureids: nodes.map(({ feature }) => feature),
      nodes_modes: nodes.map(({ mode }) => mode),
      nodes_values: float(nodes.map(({ value }) => value)),
      nodes_missing_value_tracks_true: nodes.map(({ nanPasses }) => nanPasses),
      nodes_truenodeids: nodes.map(({ passed }) => passed?.id ?? 0),
      nodes_falsenodeids: nodes.map(({ failed }) => failed?.id ?? 0),
      target_treeids: leaves.map(({ tree }) => tree),
      target_nodeids: leaves.map(({ id }) => id),
      target_ids: leaves.map(({ target }) => target),
      target_weights: float(leaves.map(({ weight }) => weight)),
    },
  };
}

test('forests match a plain walk for every mode, NaN, zero and infinity, at any number of rows', async () => {
  const targets = [0, 1, 2];
  const sum = (weights) => weights.reduce((total, weight) => total + weight, 0);
  const oblivious = (change) => ({ isOblivious: true, change });
  const inOrder = () => {};
  const lastBranch = (nodes) => nodes.findLast(({ passed }) => passed);
  for (const [treeCount, rowCount, typed, kind] of [
    [1, 0, f32],
    [3, 1, f32],
    [8, 16, f64],
    [21, 141, f32],
    [21, 141, f64],
    [1, 9, f32, oblivious()],
    [17, 1, f32, oblivious(inOrder)],
    [21, 141, f32, oblivious(inOrder)],
    [21, 141, f64, oblivious(inOrder)],
    [21, 141, f32, oblivious((nodes) => nodes.sort((a, b) => a.id - b.id))],
    // One node makes each of these an ordinary forest.
    [2, 141, f32, oblivious((nodes) => Object.assign(lastBranch(nodes), { value: 0.5, mode: 'BRANCH_EQ' }))],
    [
      2,
      141,
      f32,
      oblivious((nodes) => Object.assign(lastBranch(nodes), { feature: (lastBranch(nodes).feature + 1) % 3 })),
    ],
    [2, 141, f32, oblivious((nodes) => Object.assign(lastBranch(nodes), { mode: 'LEAF' }))],
  ]) {
    const forest = randomForest(treeCount, targets, kind);
    const rows = forest.rows(rowCount);
    const aggregates = {
      SUM: sum,
      AVERAGE: (weights) => sum(weights) / treeCount,
      MIN: (weights) => (weights.length > 0 ? Math.min(...weights) : 0),
      MAX: (weights) => (weights.length > 0 ? Math.max(...weights) : 0),
    };
    for (const [name, aggregate] of Object.entries(aggregates)) {
      const scores = rows
        .map(forest.leavesOf)
        .flatMap((leaves) =>
          targets.map((id) => aggregate(leaves.filter((l) => l.target === id).map((l) => l.weight))),
        );
      const attributes = { ...forest.attributes, aggregate_function: name };
      await checkMl('TreeEnsembleRegressor', typed(rows.flat(), [rowCount, 3]), attributes, [
        f32(scores, [rowCount, 3]),
      ]);
    }
  }
});

test('a tree whose branches share their children may have more paths than memory could hold', async () => {
  const ids = Array.from({ length: 61 }, (_, id) => id);
  const ladder = stump('target', [5], {
    nodes_treeids: ids.map(() => 0),
    nodes_nodeids: ids,
    nodes_featureids: ids.map(() => 0),
    nodes_modes: ids.map((id) => (id < 60 ? 'BRANCH_LT' : 'LEAF')),
    nodes_values: float(ids),
    nodes_truenodeids: ids.map((id) => id + 1),
    nodes_falsenodeids: ids.map((id) => id + 1),
    target_treeids: [0],
    target_nodeids: [60],
    target_ids: [0],
  });
  await checkMl('TreeEnsembleRegressor', column([3]), ladder, [column([5])]);
});

test('a forest of many nodes loads into a heap of a few times its file', async () => {
  const forest = randomForest(6000, [0], { isOblivious: true, change: () => {} });
  const file = buildModel({
    opsets: { 'ai.onnx.ml': 3 },
    inputs: { x: ['float32', [1, 3]] },
    nodes: [node('ai.onnx.ml.TreeEnsembleRegressor', 'x', 'y', forest.attributes)],
    outputs: ['y'],
  });
  const model = await load(file);
  const [row] = forest.rows(1);
  const { y } = await model.run({ x: f32(row, [1, 3]) });
  assert.equal(
    y.data[0],
    forest.leavesOf(row).reduce((sum, { weight }) => sum + weight, 0),
  );
  assert.ok(model.memory.heap < 8 * file.length, `${model.memory.heap} for ${file.length}`);
  model.dispose();
});

test('thresholds and features keep their own precision', async () => {
  const { nodes_values: _, ...tree } = stump('target', [1, 2], { n_targets: 1 });
  const at = (threshold) => ({ ...tree, nodes_values_as_tensor: f64([threshold, 0, 0]) });
  await checkMl('TreeEnsembleRegressor', column([0.1, 0.1 + 1e-12], f64), at(0.1), [column([1, 2])]);
  await checkMl('TreeEnsembleRegressor', column([0.1]), at(0.1), [column([2])]);
  await checkMl('TreeEnsembleRegressor', column([2n ** 24n, 2n ** 24n + 1n], i64), at(2 ** 24), [column([1, 2])]);
});

test('votes for one of two classes are probabilities or margins of the second', async () => {
  const check = (weights, changes, scores) =>
    checkMl(
      'TreeEnsembleClassifier',
      column([-1, 1]),
      stump('class', weights, { classlabels_strings: ['no', 'yes'], ...changes }),
      [string(['no', 'yes']), f32(scores, [2, 2])],
    );
  await check([0.5, 0.75], {}, [0.5, 0.5, 0.25, 0.75]);
  await check([-1, 0.25], {}, [1, -1, -0.25, 0.25]);
  await check([-1, 0], { base_values: [0.25], post_transform: 'LOGISTIC' }, [0.75, -0.75, -0.25, 0.25].map(sigmoid));
  await check([1, 2], { class_ids: [0, 1] }, [1, 0, 0, 2]);
});

const sets = {
  n_targets: 1,
  tree_roots: [0],
  nodes_modes: u8([6, 6]),
  nodes_featureids: [0, 0],
  nodes_splits: f32([0, 0]),
  nodes_missing_value_tracks_true: [0, 1],
  nodes_trueleafs: [1, 1],
  nodes_truenodeids: [0, 1],
  nodes_falseleafs: [0, 1],
  nodes_falsenodeids: [1, 2],
  membership_values: f32([1, 3, 5, NaN, 2, NaN]),
  leaf_targetids: [0, 0, 0],
  leaf_weights: f32([10, 20, 30]),
};

test('TreeEnsemble tests membership of sets', () =>
  checkMl('TreeEnsemble', column([1, 2, 3, 4, 5, NaN]), sets, [column([10, 20, 10, 30, 10, 20])], { version: 5 }));

test('malformed trees are refused at load', async () => {
  for (const [changes, message] of [
    [{ nodes_truenodeids: [0, 0, 0] }, /cycle/],
    [{ nodes_modes: ['BRANCH_LT', 'BRANCH_LT', 'LEAF'] }, /cycle/],
    [{ nodes_falsenodeids: [7, 0, 0] }, /tree 0 has no node 7/],
    [{ nodes_nodeids: [0, 1, 1] }, /node 1 twice/],
    [{ nodes_nodeids: [1, 1, 0] }, /node 1 twice/],
    [{ nodes_nodeids: [7, 1, 7] }, /node 7 twice/],
    [{ nodes_featureids: [1, 0, 0] }, /feature 1, but the input has 1/],
    [{ nodes_featureids: [-1, 0, 0] }, /feature -1/],
    [{ nodes_treeids: [0, 0] }, /"nodes_treeids" has 2 elements/],
    [{ target_ids: [0, 1] }, /target 1/],
  ]) {
    const attributes = stump('target', [1, 2], { n_targets: 1, ...changes });
    await assert.rejects(
      applyMl('TreeEnsembleRegressor', column([0]), attributes),
      tenrecError('invalid-model', message),
    );
  }
  for (const [changes, message] of [
    [{ nodes_falseleafs: [0, 0], nodes_falsenodeids: [1, 0] }, /cycle/],
    [{ nodes_truenodeids: [0, 3] }, /no leaf 3/],
    [{ tree_roots: [2n ** 32n] }, /no node 4294967296/],
    [{ membership_values: f32([1, NaN]) }, /no set for node 1/],
  ]) {
    const refused = applyMl('TreeEnsemble', column([0]), { ...sets, ...changes }, { version: 5 });
    await assert.rejects(refused, tenrecError('invalid-model', message));
  }
});

test('rows that turn out too short for a tree are invalid input', async () => {
  const attributes = stump('target', [1, 2], { n_targets: 1, nodes_featureids: [2n ** 32n, 0n, 0n] });
  const refused = applyMl('TreeEnsembleRegressor', column([0]), attributes, { type: ['float32'] });
  await assert.rejects(refused, tenrecError('invalid-input', /feature 4294967296/));
});
