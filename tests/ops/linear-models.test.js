import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { applyMl, checkMl } from '../support/ml.js';
import { float } from '../support/model-builder.js';
import { f32, i32, i64, string } from '../support/typed-values.js';

const row = (values) => f32(values, [1, values.length]);

test('a vector is one row, and integers are features too', () =>
  checkMl('LinearRegressor', i32([1, 2]), { targets: 2, coefficients: float([1, 2, 3, 4]), intercepts: [0.5, -1] }, [
    row([5.5, 10]),
  ]));

test('post transforms neither overflow nor count zeros in SOFTMAX_ZERO', async () => {
  const identity = { targets: 3, coefficients: float([1, 0, 0, 0, 1, 0, 0, 0, 1]) };
  const check = (name, x, y) => checkMl('LinearRegressor', row(x), { ...identity, post_transform: name }, [row(y)]);
  await check('SOFTMAX', [1000, 1000, 0], [0.5, 0.5, 0]);
  await check('SOFTMAX_ZERO', [-1000, -1000, 0], [0.5, 0.5, 0]);
  await check('LOGISTIC', [-1000, 0, 1000], [0, 0.5, 1]);
  // ONNX Runtime's approximation; the true quantile is 1.28155.
  await check('PROBIT', [0.1, 0.5, 0.9], [-1.281713, 0, 1.281713]);
});

test('a linear classifier takes the first best class, or the sign of a lone score', async () => {
  const three = { coefficients: float([0, 1, 1]), classlabels_ints: [7n, 2n ** 62n, 9n] };
  await checkMl('LinearClassifier', row([2]), three, [i64([2n ** 62n]), row([0, 2, 2])]);
  await checkMl('LinearClassifier', f32([], [0, 1]), three, [i64([]), f32([], [0, 3])]);
  const lone = { coefficients: float([1]), intercepts: float([0]), classlabels_strings: ['no', 'yes'] };
  await checkMl('LinearClassifier', row([0.25]), lone, [string(['yes']), row([0.75, 0.25])]);
});

test('each kernel of an SVM follows its formula', async () => {
  const machine = { n_supports: 1, support_vectors: float([1, 2]), coefficients: float([2]), rho: float([1]) };
  const kernels = { LINEAR: -5, POLY: (-1.5) ** 3, RBF: Math.exp(-0.5 * 20), SIGMOID: Math.tanh(-1.5) };
  for (const [name, value] of Object.entries(kernels)) {
    const attributes = { ...machine, kernel_type: name, kernel_params: [0.5, 1, 3] };
    await checkMl('SVMRegressor', row([-1, -2]), attributes, [row([2 * value + 1])]);
  }
  await checkMl('SVMRegressor', row([-1, -2]), { ...machine, one_class: 1 }, [row([-1])]);
  await checkMl('SVMRegressor', row([1, 2]), { coefficients: float([3, 4]), rho: [0.5] }, [row([11.5])]);
});

test('distances do not cancel far from the origin', () => {
  const far = [1e6, 1e6, 1e6, 1e6, 1e6];
  const machine = { n_supports: 1, support_vectors: float(far), coefficients: float([1]), rho: float([0]) };
  const attributes = { ...machine, kernel_type: 'RBF', kernel_params: float([1, 0, 0]) };
  return checkMl('SVMRegressor', row(far.with(0, 1e6 + 1).with(4, 1e6 - 1)), attributes, [row([Math.exp(-2)])]);
});

const pairwise = {
  classlabels_strings: ['a', 'b', 'c'],
  vectors_per_class: [1, 1, 1],
  support_vectors: float([1, 10, 100]),
  coefficients: float([1, -2, 3, 4, 5, 6]),
  rho: float([0, 1, 2]),
};

test('an SVM scores each pair of classes, and the class with most wins is the label', () =>
  checkMl('SVMClassifier', row([1]), pairwise, [string(['b']), row([-19, 305, 652])]));

test('sizes that do not agree are refused', async () => {
  for (const [changes, message] of [
    [{ rho: float([0]) }, /"rho" has 1 elements/],
    [{ vectors_per_class: [2, 1] }, /"vectors_per_class"/],
    [{ vectors_per_class: [-1, 3, 1] }, /-1 support vectors/],
    [{ coefficients: float([1, 2]) }, /coefficients/],
    [{ prob_a: float([1, 2, 3]) }, /"prob_b"/],
  ]) {
    const refused = applyMl('SVMClassifier', row([1]), { ...pairwise, ...changes }, { outputs: 2 });
    await assert.rejects(refused, tenrecError('invalid-model', message));
  }
});
