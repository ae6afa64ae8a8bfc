import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tenrecError } from '../support/fixtures.js';
import { formula, runGraph } from '../support/graphs.js';
import { applyInPeer } from '../support/like-peer.js';
import { applyMl, checkMl } from '../support/ml.js';
import { float } from '../support/model-builder.js';
import { bool, f32, i32, i64, string } from '../support/typed-values.js';

const fullMatch = async (pattern, texts) => (await applyMl('.RegexFullMatch', string(texts), { pattern }))[0];

test('StringConcat broadcasts both ways', () =>
  checkMl('.StringConcat', [string(['a', ''], [2, 1]), string(['é', ''])], {}, [string(['aé', 'a', 'é', ''], [2, 2])]));

test('StringSplit keeps empty pieces between delimiters, but not between spaces', async () => {
  const pieces = string(['', 'a', '', 'b', '', '', '', ''], [2, 4]);
  await checkMl('.StringSplit', string(['--a----b', '']), { delimiter: '--' }, [pieces, i64([4n, 1n])]);
  const words = string(['a', 'b  c', '', ''], [2, 2]);
  await checkMl('.StringSplit', string([' a\t\nb  c ', ' ']), { maxsplit: 1 }, [words, i64([2n, 0n])]);
  await checkMl('.StringSplit', string(['a b'], []), { maxsplit: 2n ** 32n }, [string(['a', 'b']), i64([2n], [])]);
});

test('StringNormalizer knows the cases of other scripts', async () => {
  const upper = { case_change_action: 'UPPER', stopwords: ['Été'] };
  await checkMl('.StringNormalizer', string(['éTÉ', 'grüßen', 'пёс 𐐨 中']), upper, [string(['GRÜßEN', 'ПЁС 𐐀 中'])]);
  await checkMl('.StringNormalizer', string(['été'], [1, 1]), upper, [string([''], [1, 1])]);
  const turkish = { case_change_action: 'LOWER', locale: 'tr_TR' };
  await checkMl('.StringNormalizer', string(['Iİ']), turkish, [string(['ıi'])]);
});

test("RegexFullMatch agrees with JavaScript's engine on the syntax that they share", async () => {
  const alphabet = ['', 'a', 'b', 'B', '1', ' ', '\n', 'é', '😀'];
  const texts = [...new Set(alphabet.flatMap((a) => alphabet.flatMap((b) => alphabet.map((c) => a + b + c))))];
  const patterns =
    String.raw`a|ab|abb (a|b)*1? (a*)* (|a)+b a{2} .{1,2} [^a]{2,} a{0}b (a?){3} \w+?\s\W [a-b\d]+ [^\D]\S
    (?:a|)(?<name>b|1|) .\b. .\B. ^a$ a$\s^b [à-ÿ😀]* \x61. [-a][b-] (a{1,2}b?){2}`.split(/\s+/);
  for (const flags of ['', 'i', 'ms']) {
    for (const pattern of patterns) {
      const oracle = new RegExp(`(?:${pattern})(?![^])`, `uy${flags}`);
      const expected = bool(texts.map((text) => new RegExp(oracle).test(text)));
      assert.deepEqual(
        await fullMatch(flags ? `(?${flags})${pattern}` : pattern, texts),
        expected,
        `${pattern} ${flags}`,
      );
    }
  }
});

test("RegexFullMatch takes RE2's own syntax", async () => {
  for (const [pattern, matching, other] of [
    ['[[:upper:][:digit:]]+', 'A1', 'a1'],
    ['(?i)[[:^lower:]]', '1', 'A'],
    [String.raw`\Qa.*\E+`, 'a.**', 'ab'],
    [String.raw`\A\x{1F600}\101\z`, '😀A', '😀a'],
    ['(?i:σk)a', 'ς\u212Aa', 'ΣKA'],
    ['(?i)a(?-i)b', 'Ab', 'AB'],
    ['[]a]{,2}', ']{,2}', 'aa'],
  ]) {
    assert.deepEqual(await fullMatch(pattern, [matching, other]), bool([true, false]), pattern);
  }
});

test('RegexFullMatch takes categories and scripts as onnxruntime-web does', async () => {
  const texts = string(['a', 'B', 'é', 'Ω', 'ж', '中', '٣', '7', ' ', '\u200B', '\u0378', '😀', '—', 'ꀀ', 'aΩ', '']);
  const patterns = String.raw`\pL+ \PL \p{Lu} \p{^Ll} \P{^Nd} [\p{Greek}\pN] [^\p{Han}\P{L}] \p{Any} \pC \p{Yi} \p{So}
    (?i)\p{Lu} (?i)\P{Ll} (?i)[^\p{Lu}]`;
  for (const pattern of patterns.split(/\s+/)) {
    const { y0 } = await applyInPeer('RegexFullMatch', [texts], { pattern });
    assert.deepEqual([...(await fullMatch(pattern, texts.data)).data], [...y0.data], pattern);
  }
  for (const pattern of String.raw`\p \p{L \p{} \pQ \p{Klingon} [a-\pL]`.split(' ')) {
    await assert.rejects(fullMatch(pattern, ['a']), tenrecError('invalid-model', /malformed/), pattern);
  }
  await assert.rejects(fullMatch(String.raw`\pL`.repeat(1000), ['a']), tenrecError('limit', /too large/));
});

test('a pattern that would make others backtrack takes linear time', async () =>
  assert.deepEqual(await fullMatch('(a+)+b', ['a'.repeat(50_000)]), bool([false])));

test('a pattern that is malformed, unsupported or huge is refused', async () => {
  for (const pattern of String.raw`( ) [a [b-a] *a a** a{1001} a{2,1} (?=a) (?<!a) \1 \e \x{110000} [[:no:]]`.split(
    ' ',
  )) {
    await assert.rejects(fullMatch(pattern, ['a']), tenrecError('invalid-model', /malformed/), pattern);
  }
  await assert.rejects(fullMatch(String.raw`\C`, ['a']), tenrecError('unsupported', /\\C/));
  await assert.rejects(fullMatch('(a{1000}){1000}', ['a']), tenrecError('limit', /too large/));
  await assert.rejects(fullMatch('('.repeat(10_000), ['a']), tenrecError('limit', /nests/));
});

test('Tokenizer finds the longest tokens, or cuts at each separator in turn', async () => {
  const check = (texts, attributes, rows) =>
    checkMl('com.microsoft.Tokenizer', string(texts), { mark: 0, mincharnum: 1, pad_value: '#', ...attributes }, [
      string(rows.flat(), [rows.length, rows[0].length]),
    ]);
  await check(['ab a'], { tokenexp: 'a|ab|' }, [['ab', 'a']]);
  await check(['é;bb cc;', 'dd'], { separators: [';', ' +'], mincharnum: 2 }, [
    ['bb', 'cc'],
    ['dd', '#'],
  ]);
  await check(['é\n', ''], { separators: [''], mark: 1 }, [
    ['\x02', 'é', '\n', '\x03'],
    ['\x02', '\x03', '#', '#'],
  ]);
  await check(['!'], { tokenexp: 'a', mark: 1 }, [[]]);
});

const ngrams = {
  mode: 'TF',
  min_gram_length: 1,
  max_gram_length: 2n ** 40n,
  max_skip_count: 2n ** 63n - 1n,
  pool_int64s: [1, 1, 2],
  ngram_counts: [0, 1],
  ngram_indexes: [2, 0],
  weights: float([10, 100]),
};

test('TfIdfVectorizer counts single tokens once whatever the skips, and weighs in the order of the pool', async () => {
  for (const [mode, expected] of Object.entries({ TF: [2, 0, 2], IDF: [100, 0, 10], TFIDF: [200, 0, 20] })) {
    await checkMl('.TfIdfVectorizer', i32([1, 1, 2]), { ...ngrams, mode }, [f32(expected)]);
  }
  await checkMl('.TfIdfVectorizer', i32([], [1, 0]), ngrams, [f32([0, 0, 0], [1, 3])]);
});

test('TfIdfVectorizer refuses a pool that its other attributes do not fit', async () => {
  for (const changes of [
    { ngram_counts: [0, 2] },
    { ngram_counts: [0, 9] },
    { ngram_indexes: [0] },
    { ngram_indexes: [0, -1] },
  ]) {
    await assert.rejects(
      applyMl('.TfIdfVectorizer', i32([1]), { ...ngrams, ...changes }),
      tenrecError('invalid-model', /ngram_/),
    );
  }
});

test('Cast reads numbers as C does, and refuses any other text', async () => {
  const cast = async (...data) =>
    (await runGraph(formula('Cast(x, to=11)'), { x: { type: 'string', dims: [data.length], data } })).y.data;
  const numbers = {
    ' 1e3': 1000,
    '-.5': -0.5,
    '+2.': 2,
    '-0': -0,
    '1E-400': 0,
    '-INF': -Infinity,
    Infinity,
    NaN,
    '0x1.8p3': 12,
    '0xA': 10,
    '0x0p2000': 0,
    '0x.1p1026': 2 ** 1022,
    '0x10p-1078': Number.MIN_VALUE,
  };
  assert.deepEqual([...(await cast(...Object.keys(numbers)))], Object.values(numbers));
  for (const text of ['', '.', '1 ', '1e', '--1', '0b1', '0x', '1,5', '\u00a01', 'infinit'])
    await assert.rejects(cast(text), { code: 'invalid-input', message: /is not a number/ }, text);
});
