/** In the order of `Count` in src/editing/optimize/optimization.h. */
const REWRITES = [
  'constantNodes',
  'foldedConstants',
  'foldedShapes',
  'noOps',
  'mergedTransposes',
  'mergedReshapes',
  'commonSubexpressions',
  'foldedIntoWeights',
  'inlinedBranches',
  'deadNodes',
  'unusedConstants',
] as const;

/** How often each rewrite was made. */
export type Rewrites = Readonly<Record<(typeof REWRITES)[number], number>>;

/** The counts take in subgraphs. */
export interface OptimizationReport {
  readonly nodesBefore: number;
  readonly nodesAfter: number;
  readonly rewrites: Rewrites;
}

export function toReport([nodesBefore = 0, nodesAfter = 0, ...counts]: number[]): OptimizationReport {
  const rewrites = Object.fromEntries(REWRITES.map((name, index) => [name, counts[index]])) as Rewrites;
  return { nodesBefore, nodesAfter, rewrites };
}
