// Lists the lines of a text file that say the same thing in other words.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { load, tensor, toFloat32 } from 'tenrec';

const repository = 'Xenova/all-MiniLM-L6-v2';
const hub = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
const threshold = 0.5;
const batchSize = 32;
const mostTokens = 256;

/**
 * The path of one of the model's files, which is downloaded the first time.
 * @param {string} file
 */
async function download(file) {
  const path = join(homedir(), '.cache/find-duplicates', repository, file);
  if (existsSync(path)) return path;
  console.error(`Downloading ${file}`);
  const response = await fetch(`${hub}/${repository}/resolve/main/${file}`);
  if (!response.ok) throw new Error(`The hub answered ${response.status} for ${file} of ${repository}.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.part`, new Uint8Array(await response.arrayBuffer()));
  await rename(`${path}.part`, path);
  return path;
}

/** @param {string} file */
const downloadJson = async (file) => JSON.parse(await readFile(await download(file), 'utf8'));

const [file] = process.argv.slice(2);
if (!file) {
  console.error('Usage: node find-duplicates.js FILE');
  process.exit(2);
}
const lines = (await readFile(file, 'utf8')).split(/\r?\n/).filter((line) => line.trim());

const tokenizer = new Tokenizer(await downloadJson('tokenizer.json'), await downloadJson('tokenizer_config.json'));
const model = await load(await download('onnx/model_quantized.onnx'));

/**
 * Turns texts into vectors of length 1, in one run.
 * @param {string[]} texts
 */
async function embed(texts) {
  const rows = texts.map((text) => tokenizer.encode(text).ids.slice(0, mostTokens));
  // Short rows are padded with zeros, which the mask tells the model to ignore.
  const longest = Math.max(...rows.map((row) => row.length));
  const ids = rows.flatMap((row) => Array.from({ length: longest }, (_, position) => row[position] ?? 0));
  const batch = (/** @type {number[]} */ values) => tensor(values, [rows.length, longest], 'int64');
  const { last_hidden_state } = await model.run({
    input_ids: batch(ids),
    attention_mask: batch(ids.map((id) => Number(id !== 0))),
    token_type_ids: batch(ids.map(() => 0)),
  });

  // A text's meaning is the direction of the sum of its tokens' vectors.
  const values = toFloat32(last_hidden_state);
  const width = last_hidden_state.dims[2];
  return rows.map((row, index) => {
    const tokens = values.subarray(index * longest * width, (index * longest + row.length) * width);
    const sum = new Float32Array(width);
    for (const [offset, value] of tokens.entries()) sum[offset % width] += value;
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  });
}

const vectors = [];
for (let start = 0; start < lines.length; start += batchSize) {
  vectors.push(...(await embed(lines.slice(start, start + batchSize))));
}
model.dispose();

for (const [second, vector] of vectors.entries()) {
  for (const [first, earlier] of vectors.slice(0, second).entries()) {
    const similarity = vector.reduce((sum, value, index) => sum + value * earlier[index], 0);
    if (similarity >= threshold) console.log(`${similarity.toFixed(2)}  ${lines[first]}\n      ${lines[second]}`);
  }
}
