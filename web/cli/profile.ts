// Where a run's time goes, as tables and as a trace.
import type { Feeds, Model, ProfileStep } from 'tenrec';
import { counted, formatTime } from './terminal/quantities.js';
import { bar, bold, cyan, dim, type Line, section, shorten, table } from './terminal/text.js';

const mostProfiles = 15;
const shownRows = 10;

const totalOf = (steps: readonly { milliseconds: number }[]) => steps.reduce((sum, step) => sum + step.milliseconds, 0);
const slowestFirst = <Item extends { milliseconds: number }>(items: Iterable<Item>) =>
  [...items].sort((a, b) => b.milliseconds - a.milliseconds);

/** Each step has its median over the runs that fit in `milliseconds`, so that one stall doesn't pass for a slow step. */
export async function typicalProfile(model: Model, feeds: Feeds, milliseconds: number): Promise<ProfileStep[]> {
  const profiles: ProfileStep[][] = [];
  const end = performance.now() + milliseconds;
  do profiles.push(await model.profile(feeds));
  while (profiles.length < mostProfiles && performance.now() < end);
  return (profiles[0] as ProfileStep[]).map((step, index) => {
    // Runs that branch on random numbers may take other steps.
    const same = profiles.flatMap((profile) => (profile[index]?.node === step.node ? profile[index] : []));
    return slowestFirst(same)[same.length >> 1] as ProfileStep;
  });
}

export function byOperator(steps: readonly ProfileStep[]): { op: string; steps: number; milliseconds: number }[] {
  const operators = new Map<string, { op: string; steps: number; milliseconds: number }>();
  for (const { op, milliseconds } of steps) {
    const sum = operators.get(op) ?? { op, steps: 0, milliseconds: 0 };
    operators.set(op, { op, steps: sum.steps + 1, milliseconds: sum.milliseconds + milliseconds });
  }
  return slowestFirst(operators.values());
}

export function profileSections(steps: readonly ProfileStep[], width: number): Line[] {
  const total = totalOf(steps) || 1;
  const timeCells = (milliseconds: number) => [
    formatTime(milliseconds),
    `${((100 * milliseconds) / total).toFixed(1)}%`,
  ];
  const operators = byOperator(steps);
  const operatorRows = operators
    .slice(0, shownRows)
    .map(({ op, steps, milliseconds }): Line[] => [
      ...timeCells(milliseconds),
      op,
      dim(`×${steps}`),
      cyan(bar(milliseconds / total, 30)),
    ]);
  const others = operators.slice(shownRows);
  if (others.length > 0) operatorRows.push([...timeCells(totalOf(others)), dim(counted(others.length, 'other'))]);

  const slowest = slowestFirst(steps).slice(0, shownRows);
  const usesGpu = steps.some(({ onGpu }) => onGpu);
  const room = width - (usesGpu ? 29 : 24) - Math.max(...slowest.map(({ op }) => op.length));
  const nameWidth = Math.min(
    Math.max(...slowest.map(({ node }) => node.length)),
    Math.max(16, Math.min(48, room >> 1)),
  );
  const shapeWidth = Math.max(16, room - nameWidth);
  const showsInputs = slowest.every(({ shapes }) => shapes.length <= shapeWidth);
  const stepRows = slowest.map(({ node, op, shapes, milliseconds, onGpu }) => [
    ...timeCells(milliseconds),
    ...(usesGpu ? [dim(onGpu ? 'GPU' : 'CPU')] : []),
    op,
    shorten(node, nameWidth),
    dim(showsInputs ? shapes : shorten(shapes.replace(/.*->/, '->'), shapeWidth)),
  ]);
  return [
    ...section('By operator', table(operatorRows, 'rrlr')),
    ...section([bold('Slowest steps'), dim(` of ${steps.length}`)], table(stepRows, 'rr')),
  ];
}

/** In the Trace Event format, whose times are microseconds. The steps lie end to end, under one event for the run. */
export function toTrace(steps: readonly ProfileStep[], model: string): unknown {
  const track = { pid: 1, tid: 1 };
  let end = 0;
  const events = steps.map(({ node, op, shapes, milliseconds, onGpu }) => {
    const ts = end;
    // In eighths the sums are exact, and a viewer finds no step that overlaps the next.
    end += Math.round(milliseconds * 8000) / 8;
    return { name: op, cat: 'step', ph: 'X', ts, dur: end - ts, ...track, args: { node, shapes, onGpu } };
  });
  const traceEvents = [
    { name: 'process_name', ph: 'M', ...track, args: { name: model } },
    { name: 'run', cat: 'run', ph: 'X', ts: 0, dur: end, ...track },
    ...events,
  ];
  return { traceEvents, displayTimeUnit: 'ms' };
}
