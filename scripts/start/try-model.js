import { inspect } from 'node:util';
import { load, TenrecError, toFloat32 } from 'tenrec';
import { ScriptError } from '../lib/commands.js';
import { guesses, madeUpFeeds } from './made-up-inputs.js';

const shownValues = 6;
const timingMilliseconds = 1000;
const mostTimedRuns = 1000;

/**
 * @param {import('tenrec').Value} value
 * @returns {string}
 */
function summarize(value) {
  if (Array.isArray(value)) return `a sequence of ${value.length}: ${value.slice(0, 2).map(summarize).join('; ')}`;
  if (value === null || !('dims' in value))
    return inspect(value, { breakLength: Infinity, maxArrayLength: shownValues });
  const isExact = /^(string|bool|u?int(8|16|32|64))$/.test(value.type);
  const elements = isExact ? value.data : toFloat32(value);
  const shown = [...elements.slice(0, shownValues)].map((item) => (isExact ? item : +Number(item).toPrecision(4)));
  return `${value.type} [${value.dims.join(', ')}]  ${shown.join(' ')}${elements.length > shownValues ? ' ...' : ''}`;
}

/**
 * @param {string} title
 * @param {Record<string, import('tenrec').Value>} values
 */
function printValues(title, values) {
  console.log(`${title}:`);
  for (const [name, value] of Object.entries(values)) console.log(`  ${name}: ${summarize(value)}`);
}

/** @param {import('tenrec').Model} model */
function runOnFirstAcceptedGuess(model) {
  let refusal;
  for (const guess of guesses) {
    const feeds = madeUpFeeds(model.inputs, guess);
    try {
      return { feeds, results: model.runSync(feeds) };
    } catch (error) {
      if (!(error instanceof TenrecError) || !error.code.startsWith('invalid-')) throw error;
      refusal ??= error;
    }
  }
  throw new ScriptError(
    `The model took none of the made-up inputs. Of the first it said:\n${refusal}\n` +
      'Give the sizes of its symbolic dimensions: npm start -- model.onnx height=480 width=640',
  );
}

/** @param {() => unknown} action */
function medianTime(action) {
  const times = [];
  const deadline = performance.now() + timingMilliseconds;
  do {
    const start = performance.now();
    action();
    times.push(performance.now() - start);
  } while (times.length < mostTimedRuns && performance.now() < deadline);
  return { median: times.sort((a, b) => a - b)[times.length >> 1] ?? NaN, count: times.length };
}

/** @param {string} argument */
function parseSize(argument) {
  const [, name, size] = /^(.+)=(\d+)$/.exec(argument) ?? [];
  if (!name) throw new ScriptError(`"${argument}" should give a dimension's size, as batch=4 does.`);
  return [name, Number(size)];
}

/**
 * Runs a model on made-up inputs, and prints its outputs and time.
 * @param {string} source
 * @param {string[]} sizes Each as `dimension=size`.
 */
export async function tryModel(source, sizes) {
  const start = performance.now();
  const model = await load(source, { dims: Object.fromEntries(sizes.map(parseSize)) });
  console.log(`Loaded ${source} in ${(performance.now() - start).toFixed(0)} ms, on the ${model.engine.build} engine.`);

  const { feeds, results } = runOnFirstAcceptedGuess(model);
  printValues('Made-up inputs', feeds);
  printValues('Outputs', results);
  const { median, count } = medianTime(() => model.runSync(feeds));
  console.log(`A run takes ${+median.toPrecision(3)} ms (the median of ${count}).`);
  model.dispose();
}
