import { type Feeds, TenrecError } from 'tenrec';
import { runnerOf } from '../backend.js';
import type { Arguments, Command } from '../command.js';
import { findCounterparts } from '../comparing/counterparts.js';
import { memoryForPass, type Probe } from '../comparing/inner-values.js';
import { adoptSizes, type Pairing, pairModels, type Side } from '../comparing/pairing.js';
import { findParting, type Parting, partingJson, partingLines, roundingError } from '../comparing/parting.js';
import { compareModels, formatError, type Report, reportJson, reportLines } from '../comparing/report.js';
import { valueSection } from '../feeds.js';
import { blaming } from '../files.js';
import { dimOption, openGraph, threadsOf, threadsOption } from '../opening.js';
import { withoutOwnState } from '../own-state.js';
import { readSamples, sampleOptions } from '../samples.js';
import { withoutSecrets } from '../terminal/secrets.js';
import type { Terminal } from '../terminal/terminal.js';
import { bold, dim, green, type Line, red, yellow } from '../terminal/text.js';

async function openBoth(sources: readonly [string, string], args: Arguments, terminal: Terminal) {
  const titles = ['the first model', 'the second model'] as const;
  const read = (side: 0 | 1) =>
    blaming(titles[side], () => openGraph(args, terminal, { source: sources[side], mayLackDims: side === 1 }));
  const files = [await read(0), await read(1)] as const;
  adoptSizes(files[0].graph, files[1].graph);
  const threads = threadsOf(args);
  async function compile(side: 0 | 1) {
    const model = await blaming(titles[side], () => files[side].graph.compile({ threads }));
    return { ...files[side], model, label: withoutSecrets(sources[side]) };
  }
  return [await compile(0), await compile(1)] as const;
}

/** What the user might not expect: pairs of different names, and whatever has no partner. */
function pairingLines(first: Side, second: Side, pairing: Pairing): Line[] {
  const rows = (['inputs', 'outputs'] as const).flatMap((kind) => {
    const pairs = pairing[kind];
    const alone = ({ model }: Side, side: 0 | 1) =>
      withoutOwnState(model[kind], model.metadata).filter(
        ({ name, optional }) => !optional && !pairs.some((pair) => pair[side] === name),
      );
    return [
      ...pairs.filter(([mine, theirs]) => mine !== theirs).map(([mine, theirs]) => [mine, [dim('is '), theirs]]),
      ...alone(first, 0).map(({ name }) => [name, yellow(`is not among the second model's ${kind}`)]),
      ...alone(second, 1).map(({ name }) => [
        name,
        yellow(`is only the second model's${kind === 'inputs' ? ', and is made up' : ''}`),
      ]),
    ];
  });
  return valueSection('Names', rows);
}

/** Gives the reason instead, if the models can't be run with their inner values as outputs. */
async function lookInside(
  sides: readonly [Side, Side],
  pairing: Pairing,
  report: Report,
  feeds: Feeds,
  args: Arguments,
  terminal: Terminal,
): Promise<Parting | string> {
  const both = [feeds, await pairing.translate(feeds)];
  const probes = sides.map(({ model }, index): Probe => {
    const show = (share: number) => terminal.progress('Looking inside', (index + share) / 2);
    return { feeds: both[index] as Feeds, threads: threadsOf(args), maxMemory: memoryForPass(model.memory.heap), show };
  });
  for (const { model } of sides) model.dispose();
  const names = new Map(pairing.outputs);
  const outputs = new Map(report.outputs.map(({ name, error }) => [name, { name: names.get(name) as string, error }]));
  try {
    const { values, counterparts } = await findCounterparts(
      [sides[0].graph, sides[1].graph],
      probes as [Probe, Probe],
      outputs,
    );
    return findParting(values, counterparts, args.number('tolerance') ?? roundingError);
  } catch (error) {
    if (error instanceof TenrecError) return error.message;
    throw error;
  }
}

export const compare: Command = {
  name: 'compare',
  operands: 'FIRST SECOND [INPUT...]',
  summary: 'Compare two models: size, speed, error, and where they part',
  options: {
    tolerance: { value: 'ERROR', help: "Fail if an output's relative error is above this" },
    'outputs-only': { help: "Don't look for the inner value at which they part" },
    ...sampleOptions,
    ...dimOption,
    ...threadsOption,
  },
  examples: ['compare model.onnx small.onnx', 'compare model.onnx model.tflite --samples photos --tolerance 0.01'],

  async run(args, terminal) {
    const [firstSource = '', secondSource, ...operands] = args.operands;
    const tolerance = args.number('tolerance');
    if (!secondSource) return args.refuse('compare needs a second model');
    const [first, second] = await openBoth([firstSource, secondSource], args, terminal);
    const samples = await readSamples(first.model, args, terminal, operands);
    const [sample] = samples.feeds as [Feeds];
    const pairing = await pairModels(first, second, sample);
    const translated = await pairing.translate(sample);
    const report = await compareModels(
      { ...first, run: pairing.runs[0], timed: () => runnerOf(first.model)(sample) },
      { ...second, run: pairing.runs[1], timed: () => runnerOf(second.model)(translated) },
      samples,
      terminal,
    );
    // An output that is lost is as wrong as can be.
    const results = withoutOwnState(first.model.outputs, first.model.metadata);
    const error = pairing.outputs.length < results.length ? Infinity : report.error;
    terminal.print([
      [bold(first.label), ' and ', bold(second.label)],
      ...samples.lines,
      ...pairingLines(first, second, pairing),
      ...reportLines(report),
    ]);

    const worst = samples.feeds[report.worstSample] as Feeds;
    const looks = report.error > 0 && !args.has('outputs-only');
    const inside = looks ? await lookInside([first, second], pairing, report, worst, args, terminal) : undefined;
    const parting = typeof inside === 'object' ? inside : undefined;
    const sampleName = samples.names.length > 1 ? samples.names[report.worstSample] : undefined;
    const passes = tolerance === undefined || error <= tolerance;
    const verdict = `The error is ${formatError(error)}, which is ${passes ? 'within' : 'above'} the tolerance of ${tolerance}.`;
    terminal.print([
      ...(parting ? partingLines(parting, sampleName) : []),
      ...(typeof inside === 'string' ? ['', yellow(`The inner values could not be compared: ${inside}`)] : []),
      ...(tolerance === undefined ? [] : ['', (passes ? green : red)(verdict)]),
    ]);
    const json = {
      samples: samples.json,
      pairs: { inputs: pairing.inputs, outputs: pairing.outputs },
      ...reportJson({ ...report, error }),
      parting: parting ? partingJson(parting) : inside ? { problem: inside } : null,
    };
    return { json, verdict: passes ? undefined : 'test-failed' };
  },
};
