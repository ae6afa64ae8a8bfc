import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { applyMl, checkMl } from '../support/ml.js';
import { float } from '../support/model-builder.js';
import { f32, f64, i32, i64, string } from '../support/typed-values.js';

const mapOf = (key) => ({ type: { map: [key, ['float32']] } });

test('Scaler offsets doubles before it rounds them', () =>
  checkMl('Scaler', f64([2 ** 30 + 1, 4], [1, 2]), { offset: float([2 ** 30, 1]), scale: [0.5] }, [
    f32([0.5, 1.5], [1, 2]),
  ]));

test('Normalizer leaves a row whose divisor is zero', async () => {
  for (const [norm, divisor] of Object.entries({ MAX: 3, L1: 7, L2: 5 })) {
    await checkMl('Normalizer', i32([3, -4, 0, 0], [2, 2]), { norm }, [f32([3 / divisor, -4 / divisor, 0, 0], [2, 2])]);
  }
});

test('Imputer finds NaN and exact 64-bit integers', async () => {
  const floats = { replaced_value_float: float(NaN), imputed_value_floats: float([7, 8]) };
  await checkMl('Imputer', f32([NaN, 0, 1, NaN], [2, 2]), floats, [f32([7, 0, 1, 8], [2, 2])]);
  const large = 2n ** 62n;
  const integers = { replaced_value_int64: large, imputed_value_int64s: [5] };
  await checkMl('Imputer', i64([large, large + 1n]), integers, [i64([5n, large + 1n])]);
});

test('Binarizer does not round its threshold for integers', () =>
  checkMl('Binarizer', i32([-1, 0, 1]), { threshold: -0.5 }, [i32([0, 1, 1])]));

test('ArrayFeatureExtractor makes a row of a vector, and checks its indices', async () => {
  await checkMl('ArrayFeatureExtractor', [string(['a', 'b']), i64([1n, 0n], [2, 1])], {}, [string(['b', 'a'], [1, 2])]);
  const refused = applyMl('ArrayFeatureExtractor', [f32([1]), i64([2n ** 32n])], {});
  await assert.rejects(refused, tenrecError('invalid-input', /out of range/));
});

test('FeatureVectorizer cuts and pads its inputs to their widths', () =>
  checkMl('FeatureVectorizer', [i32([1, 2, 3]), i32([4], [1, 1])], { inputdimensions: [2, 2] }, [
    f32([1, 2, 4, 0], [1, 4]),
  ]));

test('encoders map both ways, with a default for the rest', async () => {
  const first = { version: 1 };
  const classes = { classes_strings: ['a', 'b'] };
  await checkMl('LabelEncoder', string(['b', 'c']), classes, [i64([1n, -1n])], first);
  await checkMl('LabelEncoder', i64([0n, -1n, 2n ** 32n]), classes, [string(['a', '_Unused', '_Unused'])], first);
  const categories = { cats_strings: ['a', ''], cats_int64s: [5, 6], default_int64: 9 };
  await checkMl('CategoryMapper', string(['', 'z']), categories, [i64([6n, 9n])]);
  await checkMl('CategoryMapper', i64([5n], []), categories, [string(['a'], [])]);
});

test('LabelEncoder matches NaN, and takes the last of equal keys', () => {
  const attributes = { keys_floats: float([NaN, 1, 1]), values_int64s: [1, 2, 3] };
  return checkMl('LabelEncoder', f32([NaN, 1, 2]), attributes, [i64([1n, 3n, -1n])], { version: 4 });
});

test('OneHotEncoder gives zeros for an unknown category, or refuses it', async () => {
  await checkMl('OneHotEncoder', f32([4.5, 9]), { cats_int64s: [2, 4] }, [f32([0, 1, 0, 0], [2, 2])]);
  const refused = applyMl('OneHotEncoder', string(['a', 'z']), { cats_strings: ['a'], zeros: 0 });
  await assert.rejects(refused, tenrecError('invalid-input', /element 1 is none/));
});

test('ZipMap gives a Map for each row', async () => {
  const [maps] = await applyMl('ZipMap', f32([1, 2, 3, 4], [2, 2]), { classlabels_strings: ['a', 'b'] });
  assert.deepEqual(maps, [new Map(Object.entries({ a: 1, b: 2 })), new Map(Object.entries({ a: 3, b: 4 }))]);
  assert.deepEqual(await applyMl('ZipMap', f32([1]), { classlabels_int64s: [7] }), [[new Map([[7n, 1]])]]);
  assert.deepEqual(await applyMl('ZipMap', f32([], [0, 1]), { classlabels_int64s: [7] }), [[]]);
  const refused = applyMl('ZipMap', f32([1]), { classlabels_int64s: [7, 8] }, { type: ['float32'] });
  await assert.rejects(refused, tenrecError('invalid-input', /columns and of labels/));
});

test('DictVectorizer fills in zeros and passes over unknown keys', async () => {
  const vocabulary = { string_vocabulary: ['a', 'c', 'b'] };
  const check = (map, row) => checkMl('DictVectorizer', map, vocabulary, [f32(row, [1, 3])], mapOf('string'));
  await check(new Map(Object.entries({ b: 4, z: 5, a: 8 })), [8, 0, 4]);
  await check(new Map(), [0, 0, 0]);
  const refused = applyMl('DictVectorizer', new Map([[1n, 1]]), vocabulary, mapOf('string'));
  await assert.rejects(refused, tenrecError('invalid-input', /int64 where string/));
});

test('CastMap orders values by key, or places them at it', async () => {
  const map = new Map().set(3n, 1.5).set(0n, 2.5);
  await checkMl('CastMap', map, { cast_to: 'TO_INT64' }, [i64([2n, 1n], [1, 2])], mapOf('int64'));
  await checkMl('CastMap', map, { map_form: 'SPARSE', max_map: 4 }, [f32([2.5, 0, 0, 1.5], [1, 4])], mapOf('int64'));
});
