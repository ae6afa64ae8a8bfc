import { load, type Model } from 'tenrec';
import { Graph, type Precision, type QuantizeMode, type QuantizeOptions, type SavedModel } from 'tenrec/graph';
import type { Arguments, Command } from '../command.js';
import { formatError, type Report, reportJson, reportLines } from '../comparing/report.js';
import { fail, reportOf } from '../failure.js';
import { blaming } from '../files.js';
import { bytesOf, ModelOutput, outputOptions, outputPath } from '../model-output.js';
import {
  dimOption,
  dimsOf,
  localFiles,
  openModel,
  shownSourceOf,
  sourceOf,
  threadsOf,
  threadsOption,
} from '../opening.js';
import { readSamples, sampleOptions } from '../samples.js';
import { layerLines, raisedLines } from '../shrinking/layer-lines.js';
import { awaitRelease, isLarge } from '../shrinking/memory.js';
import { Original } from '../shrinking/original.js';
import { type Precisions, ToleranceSearch } from '../shrinking/tolerance.js';
import { formatBytes } from '../terminal/quantities.js';
import type { Terminal } from '../terminal/terminal.js';
import { bold, green, yellow } from '../terminal/text.js';

const modes: readonly QuantizeMode[] = ['int8', 'int4', 'float16', 'dynamic', 'static'];
const blockSizes = [16, 32, 64, 128, 256];

const givesInputs = (args: Arguments) => args.has('samples') || args.has('input') || args.operands.length > 1;
const loadOptionsOf = (args: Arguments) => ({ dims: dimsOf(args), threads: threadsOf(args) });

function optionsOf(args: Arguments) {
  const given = args.text('mode') ?? 'int8';
  const mode =
    modes.find((name) => name === given) ?? args.refuse(`--mode needs ${modes.join(', ')}, and not "${given}"`);
  const blockSize = args.count('block-size');
  if (blockSize && !blockSizes.includes(blockSize)) args.refuse(`--block-size needs one of ${blockSizes.join(', ')}`);
  const pairs = args.pairs('layer', new RegExp(`^(original|${modes.join('|')})$`), 'NAME=int8 or NAME=original');
  const asked = [mode, ...pairs.map(([, precision]) => precision)];
  if (blockSize && !asked.includes('int4')) args.refuse('--block-size is for --mode int4');
  if (asked.includes('static') && !givesInputs(args))
    args.refuse('static needs --samples, since it takes the ranges of the activations from real inputs');
  return { mode, blockSize, overrides: Object.fromEntries(pairs) as Record<string, Precision> };
}

/** A model that Tenrec can't run, or make inputs up for, can be shrunk all the same. This then gives the reason. */
async function openOriginal(args: Arguments, terminal: Terminal): Promise<Original | string> {
  let model: Model | undefined;
  try {
    ({ model } = await openModel(args, terminal));
    return await Original.record(model, await readSamples(model, args, terminal, args.operands.slice(1)), terminal);
  } catch (error) {
    model?.dispose();
    const { code, message } = reportOf(error);
    const isExcused = ['unsupported', 'limit', 'out-of-memory'].includes(code) || (model && code === 'invalid-input');
    if (!isExcused || givesInputs(args) || args.has('tolerance') || args.has('shape')) throw error;
    return message;
  }
}

/** The layers that must have more bits, and options with which the graph needn't be calibrated again. */
async function searchLayers(
  graph: Graph,
  given: QuantizeOptions,
  original: Original,
  args: Arguments,
  terminal: Terminal,
): Promise<{ raised: Precisions; options: QuantizeOptions }> {
  let options = given;
  let trials = 0;
  const raising = (precisions: Precisions) => ({ ...options, overrides: { ...given.overrides, ...precisions } });
  async function attempt(precisions: Precisions) {
    terminal.progress('Finding the layers that hurt most', undefined, `trial ${++trials}`);
    const copy = graph.extract(graph.inputs, graph.outputs);
    let model: Model | undefined;
    try {
      const { layers, calibration } = copy.quantize(raising(precisions));
      options = { ...given, samples: undefined, calibration };
      model = await copy.compile(loadOptionsOf(args));
      return { layers, error: (await original.errorsOf(model)).error };
    } finally {
      model?.dispose();
      copy.dispose();
    }
  }
  const { layers, error } = await attempt({});
  const free = layers.filter(({ name }) => !Object.hasOwn(given.overrides ?? {}, name));
  const trial = async (precisions: Precisions) => (await attempt(precisions)).error;
  const raised = await new ToleranceSearch(free, args.number('tolerance') as number, trial).run(error);
  return { raised, options: raising(raised) };
}

async function shrink(args: Arguments, original: Original | undefined, output: ModelOutput, terminal: Terminal) {
  let bytes = 0;
  terminal.progress('Reading');
  const graph = await Graph.load(sourceOf(args), { onProgress: ({ loaded }) => (bytes = loaded) });
  try {
    const given = { ...optionsOf(args), samples: givesInputs(args) ? original?.samples.feeds : undefined };
    const { raised, options } =
      original && args.has('tolerance')
        ? await searchLayers(graph, given, original, args, terminal)
        : { raised: {}, options: given };
    terminal.progress('Quantising');
    const { calibration: _, ...report } = graph.quantize(options);
    return { report, raised, bytes, saved: output.save(graph) };
  } finally {
    graph.dispose();
    if (isLarge(bytes)) await awaitRelease(bytes);
  }
}

async function measure(original: Original, { model, externalData }: SavedModel, args: Arguments, terminal: Terminal) {
  terminal.progress('Running the result');
  const small = await blaming('the quantised model', () => load(model, { externalData, ...loadOptionsOf(args) }));
  try {
    return { errors: await original.errorsOf(small), times: await original.timeBeside(small) };
  } finally {
    small.dispose();
  }
}

async function shrinkAndReport(args: Arguments, opened: Original | string, output: ModelOutput, terminal: Terminal) {
  const original = typeof opened === 'string' ? undefined : opened;
  const tolerance = args.number('tolerance');
  const { report, raised, bytes, saved } = await shrink(args, original, output, terminal);
  let measured: Report | undefined;
  if (original) {
    const { errors, times } = await measure(original, saved, args, terminal);
    const sides = [
      { model: shownSourceOf(args), bytes },
      { model: output.path, bytes: bytesOf(saved) },
    ];
    measured = { ...errors, models: sides.map((side, index) => ({ ...side, milliseconds: times[index] as number })) };
  }
  const error = formatError(measured?.error ?? 0);
  if (measured && tolerance !== undefined && measured.error > tolerance) {
    const cause = args.has('layer') ? 'only the layers of --layer' : 'no layer';
    fail('test-failed', `the error is ${error} even with ${cause} quantised, so nothing was written.`);
  }
  const files = output.write(saved, original?.samples.paths);

  const unmeasured = [
    '',
    `The size went from ${formatBytes(bytes)} to ${formatBytes(bytesOf(saved))}.`,
    yellow(`The error and the speed could not be measured: ${opened}`),
  ];
  terminal.print([
    bold(shownSourceOf(args)),
    ...(original?.samples.lines ?? []),
    ...layerLines(report),
    ...raisedLines(report, raised),
    ...(measured ? reportLines(measured) : unmeasured),
    '',
    ...(tolerance === undefined
      ? []
      : [green(`The error is ${error}, which is within the tolerance of ${tolerance}.`)]),
    `Wrote ${files.map(({ path }) => path).join(' and ')}.`,
  ]);
  const measurements = measured ? { samples: original?.samples.json, ...reportJson(measured) } : { unmeasured: opened };
  const sizes = { bytesBefore: bytes, bytesAfter: bytesOf(saved) };
  return { json: { model: shownSourceOf(args), ...report, ...sizes, raised, ...measurements, files } };
}

export const quantize: Command = {
  name: 'quantize',
  operands: 'MODEL [INPUT...]',
  summary: 'Make a model smaller, and measure what that costs',
  options: {
    mode: { short: 'm', value: 'NAME', help: 'int8 (default), int4, float16, dynamic, or static with --samples' },
    tolerance: { value: 'ERROR', help: "Give layers more bits until no output's relative error is above this" },
    layer: { value: 'NAME=MODE', help: 'Another mode for one layer, or "original"; can be repeated' },
    'block-size': { value: 'COUNT', help: 'How many weights share a scale in int4 (default: 32)' },
    ...outputOptions('.MODE.onnx'),
    ...sampleOptions,
    ...dimOption,
    ...threadsOption,
  },
  examples: [
    'quantize model.onnx -o small.onnx',
    'quantize model.onnx --mode static --samples photos --tolerance 0.01',
  ],

  async run(args, terminal) {
    const path = outputPath(args, `.${optionsOf(args).mode}.onnx`);
    // A slip in it must not wait for the work to end.
    args.number('tolerance');
    const output = new ModelOutput(path, args, await localFiles(sourceOf(args)));
    const opened = await openOriginal(args, terminal);
    try {
      return await shrinkAndReport(args, opened, output, terminal);
    } finally {
      if (typeof opened !== 'string') opened.dispose();
    }
  },
};
