import { backendOption, runnerOf } from '../backend.js';
import type { Command } from '../command.js';
import { runOnce } from '../feeds.js';
import { refuseOverwriting, writeFiles } from '../files.js';
import { feedOptions } from '../inputs/given.js';
import { dimOption, localFiles, openModel, sourceOf, threadsOption } from '../opening.js';
import { byOperator, profileSections, toTrace, typicalProfile } from '../profile.js';
import { counted, formatBytes, formatTime } from '../terminal/quantities.js';
import { bold, dim, section, table } from '../terminal/text.js';
import { repeat, statistics } from '../timing.js';

const defaultSeconds = 2;
const fewestRuns = 3;
/** Of the timed part. The engine's code is optimised, and its threads start, during the first runs. */
const warmUpShare = 0.25;

export const bench: Command = {
  name: 'bench',
  operands: 'MODEL [INPUT...]',
  summary: 'Time a model, and show where the time goes',
  options: {
    ...feedOptions,
    ...dimOption,
    time: { value: 'SECONDS', help: `How long to measure (default: ${defaultSeconds})` },
    runs: { value: 'COUNT', help: 'Measure this many runs instead' },
    profile: { help: 'Show the time by operator and by node' },
    trace: { value: 'FILE', help: "Write a run's steps for Chrome's trace viewer" },
    ...backendOption,
    ...threadsOption,
  },
  examples: [
    'bench model.onnx --threads 1',
    'bench model.onnx --backend webgpu',
    'bench model.onnx --dim batch=8 --profile --trace trace.json',
  ],

  async run(args, terminal) {
    if (args.has('time') && args.has('runs')) args.refuse('give --time or --runs, and not both');
    const budget = 1000 * (args.number('time') ?? defaultSeconds);
    const [runs, trace] = [args.count('runs'), args.text('trace')];
    const { model, facts, heading } = await openModel(args, terminal);
    const first = await runOnce(model, args, terminal);
    if (trace) refuseOverwriting([trace], [...first.paths, ...(await localFiles(sourceOf(args)))]);

    const runModel = runnerOf(model);
    const action = () => runModel(first.feeds);
    const showAs = (activity: string) => (share: number, count: number) =>
      terminal.progress(activity, share, counted(count, 'run'));
    const warmUp = budget * warmUpShare;
    await repeat(action, (_, elapsed) => elapsed / warmUp, showAs('Warming up'));
    const shareDone = (count: number, elapsed: number) =>
      runs ? count / runs : Math.min(count / fewestRuns, elapsed / budget);
    const times = await repeat(action, shareDone, showAs('Measuring'));
    const milliseconds = { first: first.milliseconds, ...statistics(times) };
    const { memory } = model;

    const wantsSteps = args.has('profile') || trace !== undefined;
    if (wantsSteps) terminal.progress('Profiling');
    const steps = wantsSteps ? await typicalProfile(model, first.feeds, warmUp) : [];
    if (trace) writeFiles(new Map([[trace, [Buffer.from(JSON.stringify(toTrace(steps, facts.model)))]]]));

    const perSecond = (1000 / milliseconds.median).toLocaleString('en', { maximumSignificantDigits: 3 });
    const timeRows = [
      [bold('Median'), bold(formatTime(milliseconds.median)), dim(`${perSecond} runs a second`)],
      ['Fastest', formatTime(milliseconds.min)],
      ['90% within', formatTime(milliseconds.p90)],
      ['Slowest', formatTime(milliseconds.max)],
      ['First run', formatTime(milliseconds.first), dim('before the warm-up')],
    ];
    const memoryRows = [
      ['Weights', formatBytes(memory.weights)],
      ['Arena', formatBytes(memory.arena)],
      ['Whole heap', formatBytes(memory.heap)],
      ...(memory.gpu === undefined ? [] : [['On the GPU', formatBytes(memory.gpu)]]),
    ];
    terminal.print([
      ...heading,
      ...first.lines,
      ...section([bold('Time'), dim(` of ${counted(times.length, 'run')}`)], table(timeRows, 'lr')),
      ...section('Memory', table(memoryRows, 'lr')),
      ...(args.has('profile') ? profileSections(steps, terminal.width) : []),
      ...(trace ? ['', [`Wrote ${trace}.`, dim(' Open it in chrome://tracing or Perfetto.')]] : []),
    ]);
    const profile = args.has('profile') ? { operators: byOperator(steps), steps } : undefined;
    return { json: { ...facts, inputs: first.json, runs: times.length, milliseconds, memory, profile, trace } };
  },
};
