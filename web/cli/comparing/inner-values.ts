// Runs a model with its inner values as outputs, and keeps a sketch of each.
import { type Feeds, TenrecError, type Tensor, type Value } from 'tenrec';
import type { Graph, Value as GraphValue } from 'tenrec/graph';
import { isTensor } from '../elements.js';

export interface InnerValue {
  name: string;
  node: string;
  op: string;
  /** The inner values that its node reads. */
  reads: string[];
  /** Its node also reads a constant matrix, or filters. */
  hasWeights: boolean;
}

const isWeight = ({ dims }: GraphValue) =>
  dims?.every((dim) => typeof dim === 'number') && dims.filter((dim) => dim > 1).length > 1;

/** Those of the main graph that depend on the inputs' elements and lead to one of `ends`, in the order of their nodes. */
export function innerValuesOf(graph: Graph, ends: readonly string[]): InnerValue[] {
  const varying = new Set(graph.inputs.map(({ name }) => name));
  const values: InnerValue[] = [];
  for (const { name: node, op, inputs, outputs, captures } of graph.nodes) {
    const reads = [...inputs, ...captures].flatMap((input) => (input && varying.has(input.name) ? input.name : []));
    if (reads.length === 0 || op === 'Shape' || op === 'Size') continue;
    const hasWeights = inputs.some((input) => input && !varying.has(input.name) && isWeight(input));
    for (const { name } of outputs.filter(Boolean)) {
      varying.add(name);
      values.push({ name, node, op, reads, hasWeights });
    }
  }
  const needed = new Set(ends);
  for (const { name, reads } of values.toReversed()) if (needed.has(name)) for (const read of reads) needed.add(read);
  return values.filter(({ name }) => needed.has(name));
}

/** What one pass may take, for a model whose heap has this size after an ordinary run. */
export const memoryForPass = (heap: number) => 1.5 * heap + 2 ** 29;

export interface Probe {
  feeds: Feeds;
  threads: number | undefined;
  maxMemory: number;
  show(share: number): void;
}

/** Gives `visit` each of the named values that is a tensor of numbers. They are computed in as many passes as memory asks for. */
export async function visitValues(
  graph: Graph,
  names: readonly string[],
  { feeds, threads, maxMemory, show }: Probe,
  visit: (name: string, value: Tensor) => void,
): Promise<void> {
  for (let start = 0, count = names.length; start < names.length; ) {
    show(start / names.length);
    const outputs = names.slice(start, start + count);
    try {
      const model = await graph.compile({ outputs, threads, maxMemory });
      try {
        const needed = model.inputs
          .filter(({ name }) => Object.hasOwn(feeds, name))
          .map(({ name }) => [name, feeds[name]]);
        for (const [name, value] of Object.entries(model.runSync<Record<string, Value>>(Object.fromEntries(needed))))
          if (isTensor(value) && value.type !== 'string') visit(name, value);
      } finally {
        model.dispose();
      }
      start += outputs.length;
    } catch (error) {
      const isTooMuch = error instanceof TenrecError && ['limit', 'out-of-memory'].includes(error.code);
      if (!isTooMuch || outputs.length === 1) throw error;
      count = Math.ceil(outputs.length / 2);
    }
  }
}
